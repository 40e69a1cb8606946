use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(scans)]
//~^ table(scans)
struct Order {
    id: String,
}

fn main() {}
