use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).remove(Order::TOTAL_CENTS);
    //~^ cannot be removed
}

fn main() {}
