use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "ORDER")]
#[dynamo(lsi1pk = "{id}")]
//~^ give only `lsi1sk`
struct Order {
    id: String,
}

fn main() {}
