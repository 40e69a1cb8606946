use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(rename = "id")]
    number: u32,
    //~^ would both be stored
}

fn main() {}
