//! Placeholder.

pub mod testing_page;
