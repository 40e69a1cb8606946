use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::TOTAL_CENTS.contains(5)
    //~^ text, a list or a set
}

fn main() {}
