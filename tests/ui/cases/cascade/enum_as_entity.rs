use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
enum Order {
//~^ a struct with named fields
    Open,
}

fn run(db: &Db, order: &Order) {
    let _ = db.put(order);
}

fn main() {}
