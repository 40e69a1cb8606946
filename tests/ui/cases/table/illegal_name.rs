use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(name = "my shop")]
//~^ as the name of a table
struct Shop;

fn main() {}
