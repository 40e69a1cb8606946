use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = 7)]
//~^ expected a key template
struct Order {
    id: String,
}

fn main() {}
