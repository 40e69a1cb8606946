use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(name = "recent"), gsi2(name = "recent"))]
//~^ the same name
struct Shop;

fn main() {}
