use dynamo_model_ui::*;

fn run(db: &Db) {
    let _ = db.update(Player::key("ada")).add(Player::SCORE, 1).add(Player::LEVEL, 1);
    //~^ changed it in place
}

fn main() {}
