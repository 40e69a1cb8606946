//! A typed data mapper for DynamoDB: a wrong access pattern does not compile.

#![warn(missing_docs)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod attribute;
pub mod backend;
mod batch;
mod db;
mod error;
pub mod expr;
mod key;
pub mod limits;
mod model;
pub mod pattern;
mod read;
#[allow(missing_docs, reason = "public only for generated code")]
mod schema;
pub mod stream;
pub mod value;
mod write;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use attribute::{Attribute, ValueError, codec, kind};
pub use batch::BatchEntry;
pub use db::{Db, RetryPolicy};
pub use dynamo_model_derive::{Attribute, Collection, Entity, Table, View};
pub use error::{Error, ErrorKind, Invalid, Result, Unwritten};
pub use expr::Condition;
pub use model::{Batchable, Entity, Key, NoUniqueFields, Readable, Record, Scannable, Table, View};
pub use pattern::{AccessPattern, Pattern};
pub use read::{Cursor, Page};
pub use value::{Item, Value};

pub mod builder {
    //! What the methods of [`Db`](crate::Db) return. Nothing is sent until a builder is awaited.

    pub use crate::batch::{BatchGet, BatchWrite};
    pub use crate::model::{ByEntity, ByKey, Target};
    pub use crate::read::{Get, Items, Keys, Paged, Query, Scan, TransactGet};
    pub use crate::write::{Check, Delete, ExactlyOnce, Modify, Put, Returning, Transactable, Transaction, Update};
}

pub mod prelude {
    //! The names that most programs need: `use dynamo_model::prelude::*;`

    pub use crate::{
        AccessPattern, Attribute, BatchEntry, Collection, Condition, Cursor, Db, Entity, ErrorKind, Key, Page, Pattern,
        Table, View,
    };
}
