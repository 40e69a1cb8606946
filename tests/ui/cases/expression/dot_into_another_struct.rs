use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::SHIP_TO.dot(Customer::NAME).eq("Ada")
    //~^ must be one of `Address`
}

fn main() {}
