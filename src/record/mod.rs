//! Records. One table of fields gives a struct, its `-F` template, its parser and its filters.

pub(crate) mod column;
pub(crate) mod declare;
pub(crate) mod filter;
pub(crate) mod selection;
pub(crate) mod table;
