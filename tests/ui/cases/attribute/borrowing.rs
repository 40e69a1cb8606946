use dynamo_model::prelude::*;

#[derive(Attribute)]
struct Address<'a> {
//~^ cannot borrow
    city: std::borrow::Cow<'a, str>,
}

fn main() {}
