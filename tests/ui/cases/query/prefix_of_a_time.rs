use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada").placed_at_starts_with("2024"));
    //~^ needs a part of the sort key that is text
}

fn main() {}
