use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(serde)]
    note: Option<Option<String>>,
    //~^ Use one `Option`
}

fn main() {}
