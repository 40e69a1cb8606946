use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada").erase()).consistent();
    //~^ into_pattern
}

fn main() {}
