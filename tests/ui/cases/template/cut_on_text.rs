use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id:date}")]
//~^ cut a point in time
struct Order {
    id: String,
}

fn main() {}
