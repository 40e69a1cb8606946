use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Address {
    city: String,
}

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(flatten)]
    //~^ no attribute of its own
    address: Option<Address>,
}

fn main() {}
