//! The cases that a server fails because it differs from AWS.

/// The server, the case, and what the server gets wrong. moto's were found on 5.2.7.
const DIFFERENCES: &[(&str, &str, &str)] = &[];

pub fn reason(server: &str, case: &str) -> Option<&'static str> {
    DIFFERENCES.iter().find(|known| (known.0, known.1) == (server, case)).map(|known| known.2)
}
