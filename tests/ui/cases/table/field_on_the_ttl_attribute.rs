use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(ttl)]
enum Shop {
    Order(Order),
    //~^ may delete its items
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Order {
    id: String,
    expires_at: u64,
}

fn main() {}
