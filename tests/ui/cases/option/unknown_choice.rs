use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(rename_all = "snakecase")]
//~^ did you mean `snake_case`
struct Order {
    id: String,
}

fn main() {}
