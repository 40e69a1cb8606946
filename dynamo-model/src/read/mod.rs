//! Gets, queries and scans.

mod cursor;
mod get;
mod pager;
mod plan;
mod query;
mod results;
mod sieve;
mod transact;
mod unique;

pub use cursor::Cursor;
pub use get::Get;
pub(crate) use get::{Lookup, read_found};
pub use query::{Query, Scan};
pub use results::{Page, ReadPage, Results};
pub use transact::{Keys, TransactGet};
pub use unique::UniqueValue;
