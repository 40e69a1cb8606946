use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "AT#{at}")]
//~^ Give it a width
struct Order {
    id: String,
    #[dynamo(time = epoch_s)]
    at: jiff::Timestamp,
}

fn main() {}
