use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}", sk = "ORDER#")]
//~^ is not an option of a collection
struct Family {
    orders: Vec<Order>,
}

fn main() {}
