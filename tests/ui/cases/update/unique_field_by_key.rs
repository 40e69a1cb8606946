use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(User::key("ada")).set(User::EMAIL, "ada@example.com");
    //~^ by key alone
}

fn main() {}
