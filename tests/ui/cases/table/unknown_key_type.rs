use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(sk = Number)]
//~^ `S`, `N` or `B`
struct Shop;

fn main() {}
