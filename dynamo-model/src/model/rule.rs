//! Rules about entities and tables that the type checker enforces.

use super::Entity;
use crate::schema::EntitySchema;

/// A constant, lifted into a type so that `cargo check` reports on it.
#[derive(Debug)]
pub struct Bool<const VALUE: bool>;

#[diagnostic::on_unimplemented(
    message = "the table of `{T}` does not allow scans",
    label = "a scan reads, and pays for, every item in the table",
    note = "query one of its `by_..` access patterns, or add `#[dynamo(scans)]` to the table"
)]
pub trait AllowsScans<T> {}

#[diagnostic::do_not_recommend]
impl<T> AllowsScans<T> for Bool<true> {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an entity of the table `{T}`",
    note = "it needs `#[derive(Entity)]` with `#[dynamo(table = {T})]`"
)]
pub trait InTable<T> {}

#[diagnostic::on_unimplemented(
    message = "the table `{Self}` does not list the entity `{E}`",
    label = "a table's enum names every entity stored in it",
    note = "add a variant that holds a `{E}` to `{Self}`"
)]
pub trait Lists<E> {}

pub const fn listed<E: InTable<T> + Entity, T>() -> &'static EntitySchema {
    E::SCHEMA
}

pub const fn assert_listed<T: Lists<E>, E>() {}
