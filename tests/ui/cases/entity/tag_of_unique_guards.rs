use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Unique {
//~^ tag = ".."
    id: String,
}

fn main() {}
