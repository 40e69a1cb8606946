use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(name = "by/status"))]
//~^ as the name of an index
struct Shop;

fn main() {}
