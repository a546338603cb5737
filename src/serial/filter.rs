//! Writes filters, and reads them back.

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer};
use serde::ser::{self, Serialize, Serializer};

use super::check;
use super::nesting::NodeSeed;
use crate::query::Record;
use crate::record::filter::expr::{DEPTH_LIMIT, Expr};
use crate::record::filter::{Filter, Holds, TreeFilter};

fn read<'de, T: Record, D: Deserializer<'de>>(deserializer: D) -> Result<Expr, D::Error> {
    let node = NodeSeed { nodes_above: 0 }.deserialize(deserializer)?;
    check::expression(node, T::KIND).map_err(de::Error::custom)
}

/// A filter that could not be read back is not written.
fn write<S: Serializer>(expr: &Expr, serializer: S) -> Result<S::Ok, S::Error> {
    expr.check_depth(DEPTH_LIMIT).map_err(ser::Error::custom)?;
    expr.serialize(serializer)
}

impl<T> Serialize for Filter<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(&self.expr, serializer)
    }
}

impl<T> Serialize for TreeFilter<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(&self.expr, serializer)
    }
}

impl<'de, T: Record> Deserialize<'de> for Filter<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expr = read::<T, D>(deserializer)?;
        if expr.has_relation() {
            let reason = "`has` asks about other objects; read this as a `TreeFilter`";
            return Err(de::Error::custom(reason));
        }
        Ok(Self::new(expr))
    }
}

impl<'de, T: Record> Deserialize<'de> for TreeFilter<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read::<T, D>(deserializer).map(Self::new)
    }
}
