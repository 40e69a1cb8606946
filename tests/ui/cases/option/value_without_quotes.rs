use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(tag = order)]
//~^ "order"
struct Order {
    id: String,
}

fn main() {}
