//! The Rust code in the README and in `docs/`, as gathered by `build.rs`.

include!(concat!(env!("OUT_DIR"), "/manual.rs"));
