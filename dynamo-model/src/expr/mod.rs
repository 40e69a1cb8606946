//! Typed conditions, filters and paths.
//!
//! Each field of an entity has a constant, such as `Order::STATUS`, whose methods make a [`Condition`]. Names and
//! values reach DynamoDB only as placeholders.

mod argument;
mod condition;
mod field;
pub(crate) mod node;
pub(crate) mod path;
#[allow(missing_docs, reason = "public only for generated code")]
pub(crate) mod role;
pub(crate) mod text;

pub(crate) use argument::Given;
pub use argument::{Arg, Operand};
pub use condition::Condition;
pub use field::{Element, Field, Flattened, Optional, Required, Size};
