use dynamo_model_ui::*;

fn run(db: &Db, now: Timestamp) {
    let _ = db.query(Order::by_customer("ada").placed_at_in(now..).id_in("7"..));
    //~^ nothing can follow a range
}

fn main() {}
