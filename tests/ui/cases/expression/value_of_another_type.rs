use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::TOTAL_CENTS.eq("5")
    //~^ has the type `u64`
}

fn main() {}
