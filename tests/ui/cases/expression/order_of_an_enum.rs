use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::STATUS.gt(Status::Open)
    //~^ cannot order this field
}

fn main() {}
