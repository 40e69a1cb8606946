use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1(include("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t")))]
#[dynamo(gsi2(include("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t")))]
#[dynamo(gsi3(include("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t")))]
#[dynamo(gsi4(include("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t")))]
#[dynamo(gsi5(include("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t")))]
#[dynamo(gsi6(include("a")))]
//~^ at most 100
struct Shop;

fn main() {}
