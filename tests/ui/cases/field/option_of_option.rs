use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    note: Option<Option<String>>,
    //~^ cannot be stored
}

fn main() {}
