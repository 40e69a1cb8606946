use dynamo_model::prelude::*;

#[derive(Entity)]
struct Order {
//~^ needs a partition key
    id: String,
}

fn main() {}
