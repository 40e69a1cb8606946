use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada").id("7"));
    //~^ `id` is not the next field
}

fn main() {}
