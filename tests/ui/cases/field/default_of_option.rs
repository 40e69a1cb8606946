use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(default = || Some(1))]
    //~^ cannot have a default
    total: Option<u64>,
}

fn main() {}
