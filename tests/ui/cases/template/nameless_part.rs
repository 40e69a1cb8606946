use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{}")]
//~^ must name a field
struct Order {
    id: String,
}

fn main() {}
