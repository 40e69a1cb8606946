use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(pk = N("total"), sk = none))]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Order {
    id: String,
    total: String,
    //~^ a key attribute of type N
}

fn main() {}
