use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(sk = N("at"), gsi1(sk = S("at")))]
//~^ has the type N
struct Shop;

fn main() {}
