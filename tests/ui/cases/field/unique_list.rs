use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(unique)]
    //~^ can be unique
    codes: Vec<String>,
}

fn main() {}
