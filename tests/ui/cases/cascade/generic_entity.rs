use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order<u8>),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Order<T> {
//~^ cannot be generic
    id: String,
    payload: T,
}

fn run(db: &Db, order: &Order<u8>) {
    let _ = db.put(order);
}

fn main() {}
