use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    notes: Vec<Option<Option<String>>>,
    //~^ would both be
}

fn main() {}
