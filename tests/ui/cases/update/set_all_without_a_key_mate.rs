use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Ticket::key(7)).set_all(((Ticket::PRIORITY, 1), (Ticket::TITLE, "Help")));
    //~^ `priority` cannot be set without `status`
}

fn main() {}
