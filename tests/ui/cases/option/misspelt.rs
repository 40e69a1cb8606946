use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(tags = "order")]
//~^ did you mean `tag`
struct Order {
    id: String,
}

fn main() {}
