//! Gets, queries and scans.

mod cursor;
mod get;
mod pager;
mod plan;
mod query;
mod results;
mod sieve;
mod transact;

pub use cursor::Cursor;
pub use get::Get;
pub(crate) use get::{Lookup, read_found};
pub use query::{Query, Scan};
pub use results::{Items, Page, Paged};
pub use transact::{Keys, TransactGet};
