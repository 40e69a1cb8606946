use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(flatten)]
    note: String,
    //~^ no fields to flatten
}

fn main() {}
