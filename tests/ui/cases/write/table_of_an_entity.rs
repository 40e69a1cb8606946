use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.create_table::<Order>();
    //~^ is not a DynamoDB table
}

fn main() {}
