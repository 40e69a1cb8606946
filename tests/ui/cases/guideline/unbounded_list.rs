use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(strict), pk = "ORDER#{id}")]
struct Order {
    id: String,
    lines: Vec<String>,
    //~^ max_len
}

fn main() {}
