use dynamo_model_ui::*;

fn run(db: &Db, order: &Order) {
    let _ = db.update(order).when(Customer::NAME.eq("Ada"));
    //~^ and here it must be one of
}

fn main() {}
