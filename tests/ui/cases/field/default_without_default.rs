use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(default)]
    at: std::time::SystemTime,
    //~^ Default
}

fn main() {}
