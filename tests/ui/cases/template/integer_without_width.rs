use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "LINE#{line}")]
//~^ Give it a width
struct Order {
    id: String,
    line: u32,
}

fn main() {}
