use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(pk = "id", sk = "id")]
//~^ in this key twice
struct Shop;

fn main() {}
