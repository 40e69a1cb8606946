use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(scans)]
struct Shop;

fn run(db: &Db) {
    let _ = db.scan::<Shop>();
    //~^ table's enum
}

fn main() {}
