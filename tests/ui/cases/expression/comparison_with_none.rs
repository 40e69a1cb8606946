use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::NOTE.eq(None)
    //~^ not_exists()
}

fn main() {}
