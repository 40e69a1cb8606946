use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
    Again(Order),
    //~^ listed twice
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Order {
    id: String,
}

fn main() {}
