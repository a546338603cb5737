//! Reads the nodes of a stored filter, and refuses deep ones before the stack is at risk.
//!
//! A derived `Deserialize` cannot be told how deep it is, so each node is read by a seed.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::stored::{NAME, StoredFilter};
use crate::record::filter::expr::DEPTH_LIMIT;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    Field,
    Op,
    Value,
    Values,
    All,
    Any,
    Not,
    Has,
    Where,
}

/// Their names, in the same order.
const KEYS: [&str; 9] = [
    "field", "op", "value", "values", "all", "any", "not", "has", "where",
];

/// Reads one node.
#[derive(Clone, Copy)]
pub(super) struct NodeSeed {
    pub nodes_above: usize,
}

impl<'de> DeserializeSeed<'de> for NodeSeed {
    type Value = StoredFilter;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<StoredFilter, D::Error> {
        if self.nodes_above >= DEPTH_LIMIT {
            let reason = format!("the filter nests more than {DEPTH_LIMIT} deep");
            return Err(Error::custom(reason));
        }
        input.deserialize_struct(NAME, &KEYS, self)
    }
}

impl<'de> Visitor<'de> for NodeSeed {
    type Value = StoredFilter;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a filter")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<StoredFilter, A::Error> {
        let below = Self {
            nodes_above: self.nodes_above + 1,
        };
        let mut node = StoredFilter::default();
        let mut seen = Vec::new();
        while let Some(key) = map.next_key()? {
            if seen.contains(&key) {
                return Err(Error::duplicate_field(KEYS[key as usize]));
            }
            seen.push(key);
            match key {
                Key::Field => node.field = map.next_value()?,
                Key::Op => node.op = map.next_value()?,
                Key::Value => node.value = map.next_value()?,
                Key::Values => node.values = map.next_value()?,
                Key::All => node.all = map.next_value_seed(Optional(List(below)))?,
                Key::Any => node.any = map.next_value_seed(Optional(List(below)))?,
                Key::Not => node.not = map.next_value_seed(Optional(below))?.map(Box::new),
                Key::Has => node.has = map.next_value()?,
                Key::Where => node.inner = map.next_value_seed(Optional(below))?.map(Box::new),
            }
        }
        Ok(node)
    }
}

/// Reads a list of nodes.
struct List(NodeSeed);

impl<'de> DeserializeSeed<'de> for List {
    type Value = Vec<StoredFilter>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for List {
    type Value = Vec<StoredFilter>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self.0).transpose()).collect()
    }
}

/// Reads what another seed does, or a null.
struct Optional<S>(S);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Optional<S> {
    type Value = Option<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_option(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Optional<S> {
    type Value = Option<S::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an option")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        self.0.deserialize(input).map(Some)
    }
}
