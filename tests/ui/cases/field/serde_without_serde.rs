use dynamo_model::prelude::*;

struct Address;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(serde)]
    //~^ Serialize
    address: Address,
}

fn main() {}
