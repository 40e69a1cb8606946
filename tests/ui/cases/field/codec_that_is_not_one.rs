use dynamo_model::prelude::*;

struct YesNo;

#[derive(Entity)]
#[dynamo(pk = "ORDER#{id}")]
struct Order {
    id: String,
    #[dynamo(with = YesNo)]
    //~^ is not a conversion for `bool`
    is_gift: bool,
}

fn main() {}
