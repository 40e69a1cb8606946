use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "{id:shard(4)}")]
//~^ belongs in a partition key
struct Order {
    id: String,
}

fn main() {}
