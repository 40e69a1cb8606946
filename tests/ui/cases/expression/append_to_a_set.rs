use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).append(Order::TAGS, ["new"]);
    //~^ a set has `insert`
}

fn main() {}
