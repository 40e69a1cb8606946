use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(sk = ["a", "b"])]
//~^ only a global index
struct Shop;

fn main() {}
