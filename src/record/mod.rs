//! Records. One table of fields gives a struct, its `-F` template, its parser and its filters.
//!
//! Each module uses only those before it: `column`, `table`, `filter`, `selection`, `declare`.

pub(crate) mod column;
pub(crate) mod declare;
pub(crate) mod filter;
pub(crate) mod selection;
pub(crate) mod table;
