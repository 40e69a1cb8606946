use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada").placed_at_in("2024".."2025"));
    //~^ is not a range of
}

fn main() {}
