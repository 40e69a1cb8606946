use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Address {
    #[dynamo(max_len = 10)]
    city: String,
    //~^ bounds a list
}

fn main() {}
