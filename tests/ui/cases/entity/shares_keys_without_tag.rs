use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(tag = none), pk = "ORDER#{id}")]
#[dynamo(shares_keys)]
//~^ needs a tag
struct Order {
    id: String,
}

fn main() {}
