use dynamo_model::prelude::*;

struct Address;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    address: Address,
    //~^ add `#[derive(Attribute)]`
}

fn main() {}
