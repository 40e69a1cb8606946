use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(provisioned(read = 0, write = 5))]
//~^ at least one unit
struct Shop;

fn main() {}
