use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id:6}")]
//~^ as in `06`
struct Order {
    id: u32,
}

fn main() {}
