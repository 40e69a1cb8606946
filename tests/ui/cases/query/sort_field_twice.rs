use dynamo_model_ui::*;

fn run(db: &Db, now: Timestamp) {
    let _ = db.query(Order::by_customer("ada").placed_at(now).placed_at(now));
    //~^ is not the next field
}

fn main() {}
