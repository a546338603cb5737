//! The hash for what is stored, or is shared between processes.
//!
//! The standard library's hasher may change with any Rust release, and programs that were built by
//! different ones must agree on a channel's variable, and on tokens.

/// SipHash-1-3 with a key of zero.
pub(crate) fn hash(message: &[u8]) -> u64 {
    siphasher::sip::SipHasher13::new().hash(message)
}
