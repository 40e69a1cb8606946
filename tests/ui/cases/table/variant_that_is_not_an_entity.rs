use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
    //~^ #[derive(Entity)]
}

struct Order;

fn main() {}
