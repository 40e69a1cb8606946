use dynamo_model::prelude::*;

struct Line;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    lines: Vec<Line>,
    //~^ `Line` cannot be stored
}

fn main() {}
