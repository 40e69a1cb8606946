use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id:lower}")]
//~^ change letters
struct Order {
    id: u32,
}

fn main() {}
