use dynamo_model_ui::*;

#[derive(View)]
struct Summary {
//~^ of = YourEntity
    id: String,
}

fn main() {}
