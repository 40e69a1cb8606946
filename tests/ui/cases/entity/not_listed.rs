use dynamo_model::prelude::*;

#[derive(Table)]
enum Shop {
    Customer(Customer),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}", sk = "PROFILE")]
struct Customer {
    id: String,
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
//~^ lists the entity `Order`
struct Order {
    id: String,
}

fn main() {}
