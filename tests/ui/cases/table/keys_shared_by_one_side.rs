use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
    Customer(Customer),
    //~^ mark both
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER", shares_keys)]
struct Order {
    id: String,
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Customer {
    id: String,
}

fn main() {}
