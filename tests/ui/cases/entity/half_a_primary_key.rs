use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}")]
//~^ Add `sk
struct Order {
    id: String,
}

fn main() {}
