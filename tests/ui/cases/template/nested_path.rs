use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "CITY#{address.city}")]
//~^ computed(..)
struct Order {
    id: String,
}

fn main() {}
