use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(pk = "OTHER#{id}")]
//~^ given twice
struct Order {
    id: String,
}

fn main() {}
