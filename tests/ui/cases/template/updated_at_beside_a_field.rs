use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", gsi1pk = "{team}#{at}")]
//~^ changes with every write
struct Order {
    id: String,
    team: String,
    #[dynamo(updated_at)]
    at: jiff::Timestamp,
}

fn main() {}
