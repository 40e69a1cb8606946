use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Ticket::key(7)).set(Ticket::PRIORITY, 1);
    //~^ `priority` cannot be set without `status`
}

fn main() {}
