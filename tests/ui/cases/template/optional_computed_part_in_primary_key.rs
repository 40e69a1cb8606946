use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "{label}")]
//~^ needs its whole primary key
#[dynamo(computed(label: Option<String> = label(id)))]
struct Order {
    id: String,
}

fn label(id: &str) -> Option<String> {
    id.get(..2).map(str::to_owned)
}

fn main() {}
