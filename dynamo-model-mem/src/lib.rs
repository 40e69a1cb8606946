//! An in-memory DynamoDB for tests.
//!
//! [`Memory`] takes the requests that AWS would be sent, and applies AWS's rules, limits and error messages to them.
//! By default it is quick, consistent and never fails. A test can then opt in to what production adds:
//!
//! | To | Call |
//! |---|---|
//! | Seed once and give each test a copy | [`Memory::fork`], [`Memory::dump`], [`Memory::diff`] |
//! | Throttle, fail or lose replies | [`Memory::inject`], [`Memory::set_fault_mix`] |
//! | Read stale data | [`Memory::set_lag`], [`Memory::settle`] |
//! | Move time | [`Memory::set_time`], [`Memory::advance`] |
//! | Count requests and capacity | [`Memory::meter`], [`Memory::enforce_throughput`] |

#![warn(missing_docs)]

mod backend;
mod clock;
mod error;
mod expression;
mod files;
mod memory;
mod ops;
mod protocol;
mod quotas;
#[cfg(feature = "sdk")]
mod sdk;
#[cfg(feature = "server")]
mod server;
mod simulation;
mod store;

pub use files::FileError;
pub use memory::Memory;
#[doc(hidden)]
pub use protocol::JsonReply;
pub use quotas::Quotas;
#[cfg(feature = "server")]
pub use server::Server;
pub use simulation::{Calls, Diff, Fault, FaultMix, HotKey, ItemDiff, Lag, Meter, Units};
