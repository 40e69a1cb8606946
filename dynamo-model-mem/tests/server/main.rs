//! The server, through plain sockets.

mod bad_input;
mod client;
mod program;
mod protocol;
