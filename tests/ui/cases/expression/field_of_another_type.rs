use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::TOTAL_CENTS.gt(Order::ID)
    //~^ has the type `u64`
}

fn main() {}
