use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(pattern = recent)]
//~^ in parentheses
struct Order {
    id: String,
}

fn main() {}
