//! A typed data mapper for DynamoDB.

#![warn(missing_docs)]

pub mod backend;
pub mod limits;
pub mod value;

pub use value::{Item, Value};
