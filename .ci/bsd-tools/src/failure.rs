//! Why a tool stops early.

#[derive(Debug, PartialEq)]
pub enum Failure {
    /// The real tool fails too.
    Refused(String),
    /// The real tool would go on.
    NotModelled(String),
}

pub type Result<T> = std::result::Result<T, Failure>;

pub fn refused<T>(reason: impl Into<String>) -> Result<T> {
    Err(Failure::Refused(reason.into()))
}

pub fn not_modelled<T>(what: impl Into<String>) -> Result<T> {
    Err(Failure::NotModelled(what.into()))
}
