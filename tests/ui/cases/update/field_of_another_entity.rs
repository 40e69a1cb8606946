use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).set(Customer::NAME, "Ada");
    //~^ and here it must be one of
}

fn main() {}
