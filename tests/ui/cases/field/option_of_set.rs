use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    tags: Option<std::collections::BTreeSet<String>>,
    //~^ cannot be stored
}

fn main() {}
