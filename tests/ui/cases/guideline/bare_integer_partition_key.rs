use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(strict), pk = "{id}")]
//~^ Give it a prefix
struct Order {
    id: u64,
}

fn main() {}
