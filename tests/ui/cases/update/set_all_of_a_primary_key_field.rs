use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Ticket::key(7)).set_all(((Ticket::ID, 8), (Ticket::TITLE, "Help")));
    //~^ part of the primary key
}

fn main() {}
