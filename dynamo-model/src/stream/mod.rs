//! A table's changes as typed events, from a live stream or from a Lambda event.

mod checkpoint;
mod event;
#[cfg(feature = "lambda")]
mod lambda;
mod reader;
mod shards;

pub use checkpoint::Checkpoint;
pub use event::{Event, EventKind};
pub use reader::Changes;
