use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
    //~^ table = Shop
}

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
}

fn main() {}
