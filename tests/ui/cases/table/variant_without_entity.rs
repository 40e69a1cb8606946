use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order,
    //~^ as in `Order(Order)`
}

fn main() {}
