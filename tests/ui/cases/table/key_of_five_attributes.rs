use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(sk = ["a", "b", "c", "d", "e"]))]
//~^ at most 4
struct Shop;

fn main() {}
