use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(tag = "")]
//~^ empty name
struct Order {
    id: String,
}

fn main() {}
