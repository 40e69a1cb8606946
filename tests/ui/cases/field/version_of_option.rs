use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(version)]
    //~^ not an `Option`
    version: Option<u64>,
}

fn main() {}
