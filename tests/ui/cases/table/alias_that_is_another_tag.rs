use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Order(Order),
    Customer(Customer),
    //~^ both have the tag "order"
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
struct Order {
    id: String,
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}", sk = "PROFILE", alias = "order")]
struct Customer {
    id: String,
}

fn main() {}
