use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}#{cache}")]
//~^ has `skip`
struct Order {
    id: String,
    #[dynamo(skip)]
    cache: String,
}

fn main() {}
