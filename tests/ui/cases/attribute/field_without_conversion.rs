use dynamo_model::prelude::*;

struct City;

#[derive(Attribute)]
struct Address {
    city: City,
    //~^ add `#[derive(Attribute)]`
}

fn main() {}
