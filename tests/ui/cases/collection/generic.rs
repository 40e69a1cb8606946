use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Family<T> {
//~^ cannot be generic
    members: Vec<T>,
}

fn main() {}
