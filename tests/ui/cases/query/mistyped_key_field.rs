use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.get(Ticket::key("7"));
    //~^ has the type `u64`
}

fn main() {}
