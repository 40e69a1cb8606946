use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "{city:raw}#{zip}")]
struct Order {
    id: String,
    city: String,
    zip: String,
}

fn run(db: &Db) {
    let _ = db.query(Order::by_id("7").city_in("A".."M"));
    //~^ has no order
}

fn main() {}
