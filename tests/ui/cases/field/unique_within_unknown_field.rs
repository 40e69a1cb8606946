use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    team: String,
    #[dynamo(unique(within = taem))]
    //~^ did you mean `team`
    code: String,
}

fn main() {}
