use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(pattern(primary = key))]
//~^ already a function
struct Order {
    id: String,
}

fn main() {}
