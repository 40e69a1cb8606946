use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(pk = "ORDER#{id}")]
//~^ template
struct Shop;

fn main() {}
