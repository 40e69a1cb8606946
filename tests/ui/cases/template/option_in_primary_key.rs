use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
//~^ needs its whole primary key
struct Order {
    id: Option<String>,
}

fn main() {}
