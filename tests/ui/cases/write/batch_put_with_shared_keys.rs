use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", shares_keys)]
struct Order {
    id: String,
}

fn run(db: &Db, orders: &[Order]) {
    let _ = db.batch_put(orders);
    //~^ cannot be written in a batch
}

fn main() {}
