use dynamo_model::prelude::*;

struct Shop;

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
//~^ needs `#[derive(Table)]`
struct Order {
    id: String,
}

fn main() {}
