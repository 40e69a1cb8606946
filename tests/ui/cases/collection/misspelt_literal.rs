use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMR#{id}")]
struct Family {
    customer: Customer,
    //~^ the collection reads "CUSTOMR#{id}"
    orders: Vec<Order>,
}

fn run(db: &Db) {
    let _ = db.query(Family::by_id("ada"));
}

fn main() {}
