//! What generated code calls. None of it is public API, and any release may change it.

pub use std::vec::Vec;

pub use crate::__dynamo_model_fail as fail;
pub use crate::attribute::capability::Wrapped;
pub use crate::expr::role::{Free, Has, Id, Indexed, Managed, PrimaryKey, Satisfied};
pub use crate::model::glue::{Arguments, Fields, Reader, Typed, Writer, recode};
pub use crate::model::rows::Rows;
pub use crate::model::rule::{Bool, InTable, Lists, assert_listed, listed};
pub use crate::model::variant::{Variant, elements, variant_value};
pub use crate::model::{Decoded, Source};
pub use crate::pattern::rule::{At, Ended, HasOrder, IsText, Open, Partitioned, Projects};
pub use crate::pattern::selection::Selection;
pub use crate::schema::check::{check_entity, check_field, check_key, check_listed, check_member, check_struct};
pub use crate::schema::{
    Case, Computed, Cut, Encryption, EntitySchema, FieldSchema, Format, Index, KeyAttribute, KeySchema, Layout, Part,
    PatternSchema, Projection, Side, Slot, Template, UniqueSchema, are_readable,
};

/// Stops the compiler with a check's problem. Called from here, `panic!` is this crate's edition's.
#[doc(hidden)]
#[macro_export]
macro_rules! __dynamo_model_fail {
    ($problem:ident) => {
        ::core::panic!("{}", $problem.text())
    };
}
