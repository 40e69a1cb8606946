use dynamo_model::prelude::*;

#[derive(Entity)]
struct Order(String);
//~^ a struct with named fields

fn main() {}
