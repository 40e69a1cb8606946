use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(gsi1(pk = ["a", "b"])), pk = "ORDER#{id}")]
#[dynamo(gsi1pk = ["{id:shard(2)}", "{id:shard(4)}"])]
//~^ only one `shard`
struct Order {
    id: String,
}

fn main() {}
