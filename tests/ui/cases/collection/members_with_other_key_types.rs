use dynamo_model::prelude::*;

#[derive(Table)]
struct Shop;

#[derive(Entity)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}", sk = "PROFILE")]
struct Customer {
    id: String,
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}", sk = "ORDER")]
struct Order {
    id: u64,
}

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Account {
    customer: Customer,
    orders: Vec<Order>,
    //~^ holds other types
}

fn main() {}
