use dynamo_model_ui::*;

fn run(db: &Db, now: Timestamp) {
    let _ = db.update(Wallet::key("ada")).set(Wallet::UPDATED_AT, now);
    //~^ maintains by itself
}

fn main() {}
