//! Tables that other mappers wrote, and go on using.

mod electrodb;
#[cfg(feature = "modyne")]
mod modyne;
