use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "{id:shard(2)}#{id:shard(4)}")]
//~^ only one `shard`
struct Order {
    id: String,
}

fn main() {}
