use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Ticket::by_city("Oslo"));
    //~^ does not project every field
}

fn main() {}
