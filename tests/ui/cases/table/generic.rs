use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop<T> {
//~^ cannot be generic
    Order(T),
}

fn main() {}
