use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(gsi1(pk = "owner")), pk = "ORDER#{id}", gsi1pk = "{owner}")]
struct Order {
    id: String,
    owner: String,
    #[dynamo(unique)]
    //~^ guard item
    code: String,
}

fn main() {}
