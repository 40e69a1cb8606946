use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order<T> {
//~^ cannot be generic
    id: String,
    payload: T,
}

fn main() {}
