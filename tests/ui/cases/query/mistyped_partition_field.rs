use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_status("open"));
    //~^ has the type `Status`
}

fn main() {}
