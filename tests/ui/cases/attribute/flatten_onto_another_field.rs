use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Address {
    city: String,
}

#[derive(Attribute)]
struct Site {
//~^ two fields in the attribute `city`
    city: String,
    #[dynamo(flatten)]
    address: Address,
}

fn main() {}
