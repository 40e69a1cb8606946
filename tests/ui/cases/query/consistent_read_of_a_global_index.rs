use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_status(Status::Open)).consistent();
    //~^ cannot read consistently
}

fn main() {}
