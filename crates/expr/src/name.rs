//! The names of parameters, variables and secrets.

/// What templates use for themselves.
pub const RESERVED_NAMES: &[&str] = &[
    "vars",
    "params",
    "secret",
    "run",
    "node",
    "now",
    "uuid",
    "counter",
    "random_int",
    "random_float",
    "pick",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameFault {
    Invalid,
    Reserved,
}

/// Whether `name` may be that of a parameter or a variable.
pub fn check_name(name: &str) -> Result<(), NameFault> {
    if !is_identifier(name) {
        return Err(NameFault::Invalid);
    }
    if RESERVED_NAMES.contains(&name) { Err(NameFault::Reserved) } else { Ok(()) }
}

pub fn is_identifier(text: &str) -> bool {
    matches!(split_identifier(text), Some((_, "")))
}

/// The identifier with which `text` begins, and the rest.
pub(crate) fn split_identifier(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    (end > 0 && !text.as_bytes()[0].is_ascii_digit()).then(|| text.split_at(end))
}
