use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(pattern(gsi1 = recent))]
//~^ no pattern to name
struct Order {
    id: String,
}

fn main() {}
