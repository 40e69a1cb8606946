use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).insert(Order::LINES, ["new"]);
    //~^ a list has `append`
}

fn main() {}
