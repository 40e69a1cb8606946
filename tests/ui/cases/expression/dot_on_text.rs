use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::ID.dot(Address::CITY).eq("Oslo")
    //~^ `dot` needs
}

fn main() {}
