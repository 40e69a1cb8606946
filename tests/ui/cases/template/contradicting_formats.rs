use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id:lower,upper}")]
//~^ contradict
struct Order {
    id: String,
}

fn main() {}
