use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.transact().with(db.get(Customer::key("ada")));
    //~^ transaction
}

fn main() {}
