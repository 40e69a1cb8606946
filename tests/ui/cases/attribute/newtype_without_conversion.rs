use dynamo_model::prelude::*;

struct City;

#[derive(Attribute)]
struct Home(City);
//~^ add `#[derive(Attribute)]`

fn main() {}
