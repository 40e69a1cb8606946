use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id²}")]
//~^ must name a field
struct Family {
    orders: Vec<Order>,
}

fn main() {}
