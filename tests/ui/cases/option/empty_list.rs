use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(alias = [])]
//~^ cannot be empty
struct Order {
    id: String,
}

fn main() {}
