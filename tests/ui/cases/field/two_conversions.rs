use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(serde, as_text)]
    //~^ one conversion
    total: u64,
}

fn main() {}
