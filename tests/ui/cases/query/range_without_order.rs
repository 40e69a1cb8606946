use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.query(Ticket::by_team("core").status_in(Status::Open..));
    //~^ has no order
}

fn main() {}
