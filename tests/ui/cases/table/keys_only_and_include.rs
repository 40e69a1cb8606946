use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(keys_only, include("a")))]
//~^ either `keys_only`
struct Shop;

fn main() {}
