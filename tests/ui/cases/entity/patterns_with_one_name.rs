use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(gsi1pk = "OTHER#{id}")]
//~^ pattern(gsi1 = ..)
struct Order {
    id: String,
}

fn main() {}
