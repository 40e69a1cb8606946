use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id:lowr}")]
//~^ did you mean `lower`
struct Order {
    id: String,
}

fn main() {}
