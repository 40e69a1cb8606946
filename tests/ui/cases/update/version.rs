use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Wallet::key("ada")).add(Wallet::VERSION, 1);
    //~^ maintains by itself
}

fn main() {}
