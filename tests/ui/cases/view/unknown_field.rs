use dynamo_model_ui::*;

#[derive(View)]
#[dynamo(of = Order)]
struct Summary {
    total: u64,
    //~^ TOTAL
}

fn main() {}
