use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(created_at, updated_at)]
    //~^ a field of its own
    at: jiff::Timestamp,
}

fn main() {}
