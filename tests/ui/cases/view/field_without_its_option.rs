use dynamo_model_ui::*;

#[derive(View)]
#[dynamo(of = Order)]
struct Summary {
    note: String,
    //~^ differently from its entity
}

fn main() {}
