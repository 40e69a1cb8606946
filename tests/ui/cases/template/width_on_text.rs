use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id:06}")]
//~^ a width pads an integer
struct Order {
    id: String,
}

fn main() {}
