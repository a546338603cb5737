//! The `serde` forms, format version 1. Users store them, so they may only ever be added to.

mod check;
mod filter;
mod nesting;
mod records;
mod scalar;
mod stored;
