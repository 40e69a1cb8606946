use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
#[dynamo(gsi1pk = "ORDERS", gsi1sk = "{id}")]
//~^ has no index `gsi1`
struct Order {
    id: String,
}

fn main() {}
