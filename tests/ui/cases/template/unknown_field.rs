use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "CUSTOMER#{custmer}")]
//~^ did you mean `customer`
struct Order {
    customer: String,
}

fn main() {}
