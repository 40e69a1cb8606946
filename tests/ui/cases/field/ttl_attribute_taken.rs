use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    expires_at: u64,
    #[dynamo(ttl)]
    ends_at: jiff::Timestamp,
    //~^ and so is another field
}

fn main() {}
