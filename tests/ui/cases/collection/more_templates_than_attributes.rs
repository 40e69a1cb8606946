use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = ["CUSTOMER#{id}", "B"])]
struct Family {
    customer: Customer,
    //~^ one template for each attribute
}

fn main() {}
