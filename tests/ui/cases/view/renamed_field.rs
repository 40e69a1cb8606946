use dynamo_model_ui::*;

#[derive(View)]
#[dynamo(of = Order)]
struct Summary {
    #[dynamo(rename = "total")]
    //~^ takes its name and default from the entity
    total_cents: u64,
}

fn main() {}
