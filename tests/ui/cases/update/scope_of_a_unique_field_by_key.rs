use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "USER#{id}")]
struct User {
    id: String,
    team: String,
    #[dynamo(unique(within = team))]
    handle: String,
}

fn run(db: &Db) {
    let _ = db.update(User::key("ada")).set(User::TEAM, "core");
    //~^ by key alone
}

fn main() {}
