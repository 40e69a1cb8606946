use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(as_text)]
    //~^ is not a number
    note: String,
}

fn main() {}
