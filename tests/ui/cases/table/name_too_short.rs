use dynamo_model::prelude::*;

#[derive(Table)]
struct Db;
//~^ 3 to 255 characters

fn main() {}
