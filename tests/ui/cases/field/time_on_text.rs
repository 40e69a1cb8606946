use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(time = ms)]
    //~^ point in time
    at: String,
}

fn main() {}
