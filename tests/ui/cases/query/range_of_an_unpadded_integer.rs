use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", sk = "LINE#{line:raw}")]
struct Order {
    id: String,
    line: u32,
}

fn run(db: &Db) {
    let _ = db.query(Order::by_id("7").line_in(1..5));
    //~^ has no order
}

fn main() {}
