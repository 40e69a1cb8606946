use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(tag = "pk")]
//~^ cannot be in the primary key
struct Shop;

fn main() {}
