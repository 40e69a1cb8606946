use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(version)]
    version: String,
    //~^ must be an integer
}

fn main() {}
