use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table = "Shop", pk = "ORDER#{id}")]
//~^ without quotes
struct Order {
    id: String,
}

fn main() {}
