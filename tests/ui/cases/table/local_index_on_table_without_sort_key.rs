use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(sk = none, lsi1)]
//~^ needs a table with a sort key
struct Shop;

fn main() {}
