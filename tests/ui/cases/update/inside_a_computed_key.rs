use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Ticket::key(7)).set(Ticket::SITE.dot(Address::CITY), "Oslo");
    //~^ would go stale
}

fn main() {}
