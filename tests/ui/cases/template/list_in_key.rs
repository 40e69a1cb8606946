use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "{lines}")]
//~^ cannot be in a key
struct Order {
    id: String,
    lines: Vec<String>,
}

fn main() {}
