use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(key_only)]
    note: String,
    //~^ Remove `key_only`
}

fn main() {}
