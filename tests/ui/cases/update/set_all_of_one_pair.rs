use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Ticket::key(7)).set_all((Ticket::TITLE, "Help"));
    //~^ 2 to 8
}

fn main() {}
