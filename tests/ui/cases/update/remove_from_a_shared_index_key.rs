use dynamo_model::prelude::*;

#[derive(Entity)]
#[dynamo(pk = "TILE#{id}", gsi1pk = "AT#{x}#{y}")]
struct Tile {
    id: String,
    x: Option<u32>,
    y: u32,
}

fn run(db: &Db) {
    let _ = db.update(Tile::key("a")).remove(Tile::X);
    //~^ without `y`
}

fn main() {}
