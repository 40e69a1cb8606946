use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", gsi1pk = "{team}")]
struct Order {
    id: String,
    team: Option<String>,
}

fn run(db: &Db) {
    let _ = db.query(Order::by_team(None));
    //~^ has the type `String`
}

fn main() {}
