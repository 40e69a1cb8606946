use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::IS_GIFT.size().gt(0)
    //~^ `size` needs
}

fn main() {}
