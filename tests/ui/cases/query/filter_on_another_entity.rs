use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Order::by_customer("ada")).filter(Customer::NAME.eq("Ada"));
    //~^ and here it must be one of
}

fn main() {}
