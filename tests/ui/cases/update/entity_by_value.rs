use dynamo_model_ui::*;

fn run(db: &Db, order: Order) {
    let _ = db.update(order);
    //~^ does not name an item
}

fn main() {}
