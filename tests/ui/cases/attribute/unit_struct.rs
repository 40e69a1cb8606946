use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Marker;
//~^ needs a struct with fields

fn main() {}
