use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::TAGS.contains(true)
    //~^ `String`
}

fn main() {}
