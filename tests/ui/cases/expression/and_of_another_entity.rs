use dynamo_model_ui::*;

fn condition() -> Condition<Order> {
    Order::IS_GIFT.eq(true).and(Customer::NAME.eq("Ada"))
    //~^ Customer
}

fn main() {}
