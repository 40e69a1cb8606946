use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(ttl)]
    //~^ point in time
    expires_at: String,
}

fn main() {}
