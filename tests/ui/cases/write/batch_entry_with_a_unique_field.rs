use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.batch_write([BatchEntry::delete(User::key("ada"))]);
    //~^ cannot be written in a batch
}

fn main() {}
