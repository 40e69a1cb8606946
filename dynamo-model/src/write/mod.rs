//! Writes. A builder holds an [`Operation`], which becomes guarded actions when it is awaited, alone or in a transaction.

mod action;
mod assignments;
mod builders;
mod edit;
mod modify;
mod operation;
pub(crate) mod repair;
mod rewrite;
mod run;
mod transaction;
mod unique;
mod update;

pub use builders::{Check, Delete, ExactlyOnce, Put, Returning};
pub use modify::Modify;
pub use transaction::{Transactable, Transaction};
pub use update::Update;
