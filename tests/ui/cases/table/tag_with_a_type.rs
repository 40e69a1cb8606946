use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(tag = N)]
//~^ holds the type tag
struct Shop;

fn main() {}
