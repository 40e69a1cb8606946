use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
#[dynamo(computed(size = size_of))]
//~^ name: Type = function(field, ..)
struct Order {
    id: String,
}

fn main() {}
