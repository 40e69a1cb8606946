use dynamo_model_ui::*;

#[derive(View)]
#[dynamo(of = Order)]
struct Summary {
    total_cents: u32,
    //~^ u64
}

fn main() {}
