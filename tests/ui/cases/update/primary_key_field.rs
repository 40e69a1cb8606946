use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).set(Order::CUSTOMER, "bob");
    //~^ part of the primary key
}

fn main() {}
