use dynamo_model_ui::*;

fn run(db: &Db, users: &[User]) {
    let _ = db.batch_put(users);
    //~^ cannot be written in a batch
}

fn main() {}
