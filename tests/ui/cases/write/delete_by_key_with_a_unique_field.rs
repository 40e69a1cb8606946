use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.delete(User::key("ada"));
    //~^ needs the old entity
}

fn main() {}
