use dynamo_model_ui::*;

fn run(db: &Db, wallets: &[Wallet]) {
    let _ = db.batch_put(wallets);
    //~^ cannot be written in a batch
}

fn main() {}
