//! What the examples of `docs/testing.md` take over from its first one.

pub use dynamo_model::prelude::*;
use dynamo_model_mem::Memory;

#[derive(Debug, Entity)]
#[dynamo(pk = "ACCOUNT#{id}", sk = "ACCOUNT")]
pub struct Account {
    pub id: String,
    pub cents: u64,
}

pub async fn deposit(db: &Db, id: &str, cents: u64) -> dynamo_model::Result<()> {
    db.update(Account::key(id)).add(Account::CENTS, cents).await
}

pub type Verdict = Result<(), Box<dyn std::error::Error>>;

#[tokio::main(flavor = "current_thread")]
pub async fn run(example: impl AsyncFnOnce(Memory, Db) -> Verdict) -> Verdict {
    let memory = Memory::new();
    let db = Db::new(memory.clone());
    db.create_table::<Account>().await?;
    db.create(&Account { id: "ada".into(), cents: 0 }).await?;
    example(memory, db).await
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing.md")]
struct Examples;
