use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(shares_keys = true)]
//~^ takes no value
struct Order {
    id: String,
}

fn main() {}
