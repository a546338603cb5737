//! The stored form of a filter, and how a filter is written in it.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::scalar::Scalar;
use crate::record::filter::expr::{Expr, Test};
use crate::record::filter::op::OPS;

/// What a node is called in the formats that name a struct.
pub(super) const NAME: &str = "Stored";

/// One node of a filter as it was read: a comparison, `all`, `any`, `not`, or `has` with `where`.
#[derive(Default)]
pub(super) struct StoredFilter {
    pub field: Option<String>,
    pub op: Option<String>,
    pub value: Option<Scalar>,
    pub values: Option<Vec<Scalar>>,
    pub all: Option<Vec<Self>>,
    pub any: Option<Vec<Self>>,
    pub not: Option<Box<Self>>,
    pub has: Option<String>,
    pub inner: Option<Box<Self>>,
}

/// Each entry is written as a `Some`, because it is read as an `Option`.
impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = match self {
            Self::All(_) | Self::Any(_) | Self::Not(_) => 1,
            Self::Related(_) | Self::Test(_, Test::Missing) => 2,
            Self::Test(..) => 3,
        };
        let mut node = serializer.serialize_struct(NAME, entries)?;
        match self {
            Self::All(parts) => node.serialize_field("all", &Some(parts))?,
            Self::Any(parts) => node.serialize_field("any", &Some(parts))?,
            Self::Not(inner) => node.serialize_field("not", &Some(inner))?,
            Self::Related(related) => {
                node.serialize_field("has", &Some(related.to.to_string()))?;
                node.serialize_field("where", &Some(&related.inner))?;
            }
            Self::Test(field, test) => {
                node.serialize_field("field", &Some(field.name))?;
                write_test(test, &mut node)?;
            }
        }
        node.end()
    }
}

fn write_test<S: SerializeStruct>(test: &Test, node: &mut S) -> Result<(), S::Error> {
    let mut write_op = |name: &str| node.serialize_field("op", &Some(name));
    match test {
        Test::Missing => write_op("is_missing"),
        Test::OneOf { given, .. } => {
            write_op("one_of")?;
            let values = Vec::from_iter(given.iter().map(Scalar::from));
            node.serialize_field("values", &Some(values))
        }
        Test::Compare(op, value) => {
            write_op(OPS[*op as usize].1)?;
            node.serialize_field("value", &Some(Scalar::from(value)))
        }
        #[cfg(feature = "regex")]
        Test::Regex(pattern) => {
            write_op("regex")?;
            node.serialize_field("value", &Some(pattern.0.as_str()))
        }
    }
}
