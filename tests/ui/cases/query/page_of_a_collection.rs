use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Account::by_id("ada")).page(10, None);
    //~^ always read whole
}

fn main() {}
