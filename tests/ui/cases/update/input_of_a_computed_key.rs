use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}", gsi1pk = "{label}", computed(label: String = label(status, size)))]
struct Order {
    id: String,
    status: String,
    size: u32,
}

fn label(status: &str, size: &u32) -> String {
    format!("{status}{size}")
}

fn run(db: &Db) {
    let _ = db.update(Order::key("7")).set(Order::SIZE, 1);
    //~^ `size` cannot be set without `status`
}

fn main() {}
