use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Player::key("ada")).set_if_absent(Player::LEVEL, 1);
    //~^ changed it in place
}

fn main() {}
