use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada").mixed::<Customer>());
    //~^ is not the table of
}

fn main() {}
