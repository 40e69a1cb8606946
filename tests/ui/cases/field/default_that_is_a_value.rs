use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(default = 5)]
    //~^ takes a function
    total: u64,
}

fn main() {}
