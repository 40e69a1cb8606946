use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(sk = N)]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
//~^ has the type N
struct Order {
    id: String,
}

fn main() {}
