use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(ttl, rename = "ttl")]
    expires_at: jiff::Timestamp,
    //~^ name it there
}

fn main() {}
