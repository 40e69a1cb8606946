use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", gsi1pk = "V#{version}")]
//~^ cannot be in a key
struct Order {
    id: String,
    #[dynamo(version)]
    version: u64,
}

fn main() {}
