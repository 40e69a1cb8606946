use dynamo_model_ui::*;

fn run(db: &Db, address: &Address) {
    let _ = db.create(address);
    //~^ is not an entity
}

fn main() {}
