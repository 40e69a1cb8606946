use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Ticket::by_city("Oslo").project::<Headline>()).filter(Ticket::BODY.eq(""));
    //~^ and here it must be one of
}

fn main() {}
