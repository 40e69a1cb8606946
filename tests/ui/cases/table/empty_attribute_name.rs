use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(pk = "")]
//~^ 1 to 255 bytes
struct Shop;

fn main() {}
