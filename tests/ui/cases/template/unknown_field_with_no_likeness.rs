use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{number}")]
//~^ has no field `number`
struct Order {
    id: String,
}

fn main() {}
