use dynamo_model::prelude::*;

#[derive(Entity, Attribute)]
#[dynamo(pk = "ORDER#{id}")]
//~^ cannot derive `Attribute` too
struct Order {
    id: String,
}

fn main() {}
