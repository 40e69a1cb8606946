use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "{is_gift}")]
//~^ cannot be in a key
#[dynamo(gsi1pk = "GIFT#{is_gift}")]
struct Order {
    id: String,
    is_gift: bool,
}

fn main() {}
