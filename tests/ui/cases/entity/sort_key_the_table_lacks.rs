use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(sk = none)]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
//~^ sk = none
struct Order {
    id: String,
}

fn main() {}
