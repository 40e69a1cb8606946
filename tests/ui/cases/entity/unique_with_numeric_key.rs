use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(pk = N), pk = "{id}")]
struct Order {
    id: u64,
    #[dynamo(unique)]
    //~^ primary key is of type S
    code: String,
}

fn main() {}
