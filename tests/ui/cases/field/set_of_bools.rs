use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    flags: std::collections::BTreeSet<bool>,
    //~^ set holds only
}

fn main() {}
