use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(include("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t", "u")))]
//~^ at most 20
struct Shop;

fn main() {}
