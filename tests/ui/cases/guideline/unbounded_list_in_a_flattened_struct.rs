use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Address {
    lines: Vec<String>,
}

#[derive(Entity)]
#[dynamo(table(strict), pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(flatten)]
    address: Address,
    //~^ max_len
}

fn main() {}
