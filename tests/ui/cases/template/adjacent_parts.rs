use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "{region}{id}")]
//~^ Follow it with `#`
struct Order {
    id: String,
    region: String,
}

fn main() {}
