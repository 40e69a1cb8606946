use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, gsi1pk = "STATUS#{status}")]
struct Queue {
    customers: Vec<Customer>,
    //~^ no template for the key
    orders: Vec<Order>,
}

fn run(db: &Db) {
    let _ = db.query(Queue::by_status(Status::Open));
}

fn main() {}
