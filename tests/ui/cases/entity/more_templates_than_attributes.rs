use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1)]
enum Shop {
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "ORDER#{id}", sk = "ORDER")]
#[dynamo(gsi1pk = ["A", "B"], gsi1sk = "{id}")]
//~^ more templates
struct Order {
    id: String,
}

fn main() {}
