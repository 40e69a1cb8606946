use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::TAGS.at(0).eq("new")
    //~^ holds a list
}

fn main() {}
