use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(upgrade = size)]
//~^ Item
struct Order {
    id: String,
}

fn size(id: &str) -> u64 {
    id.len() as u64
}

fn main() {}
