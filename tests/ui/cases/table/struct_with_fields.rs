use dynamo_model::prelude::*;

#[derive(Table)]
struct Shop {
//~^ an enum with a variant for each entity
    name: String,
}

fn main() {}
