use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo = "ORDER#{id}"]
//~^ dynamo(
struct Order {
    id: String,
}

fn main() {}
