use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(pk = "sk", sk = "pk"))]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
#[dynamo(gsi1pk = "OTHER", gsi1sk = pk)]
//~^ write `gsi1pk = sk`
struct Order {
    id: String,
}

fn main() {}
