use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "TILE#{id}", gsi1pk = "AT#{x}#{y}")]
struct Tile {
    id: String,
    x: u32,
    y: u32,
}

fn run(db: &Db) {
    let _ = db.update(Tile::key("a")).set(Tile::X, 1);
    //~^ `x` cannot be set without `y`
}

fn main() {}
