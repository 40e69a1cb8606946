use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(created_at)]
    at: String,
    //~^ must be a point in time
}

fn main() {}
