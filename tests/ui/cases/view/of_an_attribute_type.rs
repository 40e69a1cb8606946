use dynamo_model_ui::*;

#[derive(View)]
#[dynamo(of = Address)]
//~^ is not an entity
struct Summary {
    city: String,
}

fn main() {}
