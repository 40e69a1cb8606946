use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada").project::<Headline>());
    //~^ is not a view of
}

fn main() {}
