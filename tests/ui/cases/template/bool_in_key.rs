use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "{is_gift}")]
//~^ cannot be in a key
struct Order {
    id: String,
    is_gift: bool,
}

fn main() {}
