use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(colour = "red")]
//~^ is not an option of an entity
struct Order {
    id: String,
}

fn main() {}
