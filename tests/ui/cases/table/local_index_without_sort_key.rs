use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(lsi1(sk = none))]
//~^ so it needs one
struct Shop;

fn main() {}
