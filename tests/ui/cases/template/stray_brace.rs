use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#id}")]
//~^ closes nothing
struct Order {
    id: String,
}

fn main() {}
