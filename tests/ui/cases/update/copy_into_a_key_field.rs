use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Player::key("ada")).set_from(Player::LEVEL, Player::LEVEL);
    //~^ changed it in place
}

fn main() {}
