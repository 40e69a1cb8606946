use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::ID.eq(5)
    //~^ has the type `String`
}

fn main() {}
