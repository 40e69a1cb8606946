use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Customer::key("ada"));
    //~^ use `db.get`
}

fn main() {}
