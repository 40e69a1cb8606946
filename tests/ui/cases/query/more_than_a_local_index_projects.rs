use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(table(lsi1(keys_only)), pk = "ORDER#{id}", sk = "ORDER", lsi1sk = "{city}")]
struct Order {
    id: String,
    city: String,
    note: String,
}

fn run(db: &Db) {
    let _ = db.query(Order::by_id_sorted_by_city("7"));
    //~^ does not project every field of `Order`
}

fn main() {}
