use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Ticket::key(7)).set_all(((Ticket::PRIORITY, "high"), (Ticket::STATUS, Status::Open)));
    //~^ has the type `u8`
}

fn main() {}
