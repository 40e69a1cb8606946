use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
    Customer(Customer),
    //~^ can have the same primary key
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Order {
    id: String,
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "{id}", sk = "{id}")]
struct Customer {
    id: String,
}

fn main() {}
