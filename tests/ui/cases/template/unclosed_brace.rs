use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id")]
//~^ is not closed
struct Order {
    id: String,
}

fn main() {}
