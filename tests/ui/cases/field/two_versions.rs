use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(version)]
    version: u64,
    #[dynamo(version)]
    //~^ at most one `version`
    revision: u64,
}

fn main() {}
