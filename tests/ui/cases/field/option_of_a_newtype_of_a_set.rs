use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Tags(std::collections::BTreeSet<String>);

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    tags: Option<Tags>,
    //~^ `Option<Tags>` cannot be stored
}

fn main() {}
