use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(pk = N("type")))]
//~^ its type is S
struct Shop;

fn main() {}
