use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "{at}")]
//~^ is stamped when it is written
struct Order {
    id: String,
    #[dynamo(created_at)]
    at: jiff::Timestamp,
}

fn main() {}
