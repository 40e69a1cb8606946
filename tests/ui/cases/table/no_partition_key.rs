use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(pk = none)]
//~^ needs a partition key
struct Shop;

fn main() {}
