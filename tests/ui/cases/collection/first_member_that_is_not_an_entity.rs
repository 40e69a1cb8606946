use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Family {
    addresses: Vec<Address>,
    //~^ is not an entity
    customer: Customer,
}

fn run(db: &Db) {
    let _ = db.query(Family::by_id("ada"));
}

fn main() {}
