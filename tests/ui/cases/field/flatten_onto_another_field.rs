use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Address {
    id: String,
}

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(flatten)]
    address: Address,
    //~^ two fields in the attribute `id`
}

fn main() {}
