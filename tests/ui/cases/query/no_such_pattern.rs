use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_note("fragile"));
    //~^ by_note
}

fn main() {}
