use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::TOTAL_CENTS.begins_with("5")
    //~^ text or bytes
}

fn main() {}
