use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(max_len = 10)]
    note: String,
    //~^ bounds a list
}

fn main() {}
