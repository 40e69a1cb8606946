use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(computed(size: String = size(id)))]
//~^ String
struct Order {
    id: String,
}

fn size(id: &str) -> u64 {
    id.len() as u64
}

fn main() {}
