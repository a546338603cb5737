//! What filters, selections and `serde` need to know of a record.

use std::fmt;
use std::hash::Hash;

use super::column::Value;
use crate::base::error::Kind;
use crate::command::Row;

/// What the `record!` macro writes about each record.
pub(crate) trait Table: Row + Described {
    #[cfg(feature = "serde")]
    const FIELDS: &'static [super::column::FieldDef];

    /// The value of the field with this name.
    fn value(&self, field: &str) -> Value<'_>;
}

/// The one part of these traits that other crates can use, since `Selection::by_id` takes a
/// `T::Id`.
pub trait HasId {
    /// The id of the object that the row is about.
    type Id: Eq + Hash + fmt::Display;
}

/// A row that is about one object.
pub(crate) trait Described: HasId {
    const KIND: Kind;
    /// What to do when an id has several rows.
    const LOOKUP: &'static str;

    fn row_id(&self) -> Self::Id;

    /// How a message tells this row from others.
    fn label(&self) -> String {
        self.row_id().to_string()
    }
}
