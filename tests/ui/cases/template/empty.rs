use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "")]
//~^ cannot be empty
struct Order {
    id: String,
}

fn main() {}
