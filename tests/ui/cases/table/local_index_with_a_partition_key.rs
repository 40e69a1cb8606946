use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(lsi1(pk = "team"))]
//~^ is not an option of a local index
struct Shop;

fn main() {}
