use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, gsi9pk = "CUSTOMER#{id}")]
struct Family {
    customer: Customer,
    //~^ has no such index
    orders: Vec<Order>,
}

fn main() {}
