use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Family {
    customer: Customer,
    addresses: Vec<Address>,
    //~^ is not an entity
}

fn main() {}
