use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}" sk = "ORDER")]
//~^ comma
struct Order {
    id: String,
}

fn main() {}
