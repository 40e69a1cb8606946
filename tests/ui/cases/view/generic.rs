use dynamo_model_ui::*;

#[derive(View)]
#[dynamo(of = Order)]
struct Summary<T> {
//~^ cannot be generic
    id: T,
}

fn main() {}
