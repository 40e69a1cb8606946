use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.scan::<Order>();
    //~^ does not allow scans
}

fn main() {}
