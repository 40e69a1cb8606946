use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Family {
    open: Vec<Order>,
    paid: Vec<Order>,
    //~^ one field for each entity
}

fn main() {}
