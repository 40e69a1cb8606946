use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(unique)]
    //~^ both a TTL and a unique field
    code: String,
    #[dynamo(ttl)]
    expires_at: jiff::Timestamp,
}

fn main() {}
