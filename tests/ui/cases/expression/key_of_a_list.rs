use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::LINES.key("first").eq("new")
    //~^ `key` needs
}

fn main() {}
