use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    flags: std::collections::BTreeMap<bool, u32>,
    //~^ keys of a DynamoDB map
}

fn main() {}
