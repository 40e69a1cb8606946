//! Tables that other mappers wrote, and go on using.

mod electrodb;
mod modyne;
