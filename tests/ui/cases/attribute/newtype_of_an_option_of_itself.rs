use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Depth(Option<Box<Depth>>);
//~^ would both be

fn main() {}
