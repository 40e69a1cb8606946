use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(computed(id: u64 = size(id)))]
//~^ a name of its own
struct Order {
    id: String,
}

fn size(id: &str) -> u64 {
    id.len() as u64
}

fn main() {}
