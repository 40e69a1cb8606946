use dynamo_model_ui::*;

fn run(db: &Db, user: &User) {
    let _ = db.put(user);
    //~^ needs the old entity
}

fn main() {}
