use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    r#type: String,
    //~^ holds the type tag
}

fn main() {}
