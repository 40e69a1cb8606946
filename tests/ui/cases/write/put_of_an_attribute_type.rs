use dynamo_model_ui::*;

fn run(db: &Db, address: &Address) {
    let _ = db.put(address);
    //~^ needs an entity
}

fn main() {}
