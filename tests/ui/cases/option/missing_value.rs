use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(tag)]
//~^ needs a value
struct Order {
    id: String,
}

fn main() {}
