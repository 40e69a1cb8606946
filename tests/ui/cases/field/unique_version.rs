use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(version, unique)]
    //~^ set by every write
    version: u64,
}

fn main() {}
