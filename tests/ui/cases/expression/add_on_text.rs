use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).add(Order::NOTE, 1);
    //~^ stored as a number
}

fn main() {}
