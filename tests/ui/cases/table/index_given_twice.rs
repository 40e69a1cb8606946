use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1, gsi1)]
//~^ given twice
struct Shop;

fn main() {}
