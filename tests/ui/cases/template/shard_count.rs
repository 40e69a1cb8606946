use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDERS#{id:shard(1)}")]
//~^ number of shards
struct Order {
    id: String,
}

fn main() {}
