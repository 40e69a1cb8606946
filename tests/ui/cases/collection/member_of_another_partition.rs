use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Family {
    customer: Customer,
    users: Vec<User>,
    //~^ its partition key is "USER#{id}"
}

fn run(db: &Db) {
    let _ = db.query(Family::by_id("ada"));
}

fn main() {}
