use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(pk = "type", sk = none))]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
#[dynamo(gsi1pk = "ORDERS")]
//~^ write `gsi1pk = "order"`
struct Order {
    id: String,
}

fn main() {}
