use dynamo_model::prelude::*;

#[derive(Attribute)]
enum Status {
    Open,
    #[dynamo(rename = "open")]
    Reopened,
    //~^ would both be stored
}

fn main() {}
