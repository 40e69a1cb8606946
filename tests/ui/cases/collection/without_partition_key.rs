use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop)]
struct Family {
//~^ one partition key
    orders: Vec<Order>,
}

fn main() {}
