use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(computed(size: u64 = size(id), more: u64 = size(size)))]
//~^ not from another computed part
struct Order {
    id: String,
}

fn size(id: &str) -> u64 {
    id.len() as u64
}

fn main() {}
