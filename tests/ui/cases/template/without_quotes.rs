use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = id)]
//~^ expected a template such as "{id}"
struct Order {
    id: String,
}

fn main() {}
