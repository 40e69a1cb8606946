use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "PRICE#{price}")]
//~^ cannot be in a key of type S
struct Order {
    id: String,
    price: f64,
}

fn main() {}
