use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).set(Order::TOTAL_CENTS, "5");
    //~^ has the type `u64`
}

fn main() {}
