use dynamo_model_ui::*;

#[derive(Collection)]
#[dynamo(table = Shop, gsi2pk = "CITY#{city}")]
struct City {
    tickets: Vec<Ticket>,
    //~^ does not project all its fields
}

fn main() {}
