//! The real SDK, over HTTP, against a server that we did not write.

mod suites;
