use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(tag = "a", tag = "b")]
//~^ given twice
struct Order {
    id: String,
}

fn main() {}
