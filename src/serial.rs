//! The `serde` forms, format version 1. Users store them, so they may only ever be added to.

use std::borrow::Cow;
use std::cell::Cell;

use serde::de::{self, Deserializer};
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};

use crate::base::text::digits;
use crate::query::Record;
use crate::query::relation::RELATIONS;
use crate::record::column::{FieldDef, Shape, Value};
use crate::record::filter::expr::{DEPTH_LIMIT, Expr, OPS, Op, Related, Test};
use crate::record::filter::{Filter, Holds, TreeFilter};
use crate::record::table::Table;
use crate::{
    ClientInfo, Kind, Linked, PaneId, PaneInfo, Selection, SessionId, SessionInfo, Snapshot, Text,
    WindowId, WindowInfo, Winlink,
};

fn entries<T: Table>(record: &T) -> impl Iterator<Item = (&'static str, Scalar)> {
    T::FIELDS
        .iter()
        .map(|field| (field.name, Scalar::from(&record.value(field.name))))
}

macro_rules! records {
    ($($record:ident),*) => {$(
        impl Serialize for $record {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(entries(self))
            }
        }
    )*};
}
records!(SessionInfo, WindowInfo, PaneInfo, ClientInfo);

/// A field's value. Text that is not UTF-8 is `{"bytes": [...]}`.
#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a boolean, an integer, a string, or {\"bytes\": [...]}"
)]
enum Scalar {
    Flag(bool),
    Number(i64),
    Text(String),
    Bytes { bytes: Vec<u8> },
    Missing,
}

impl From<&Value<'_>> for Scalar {
    fn from(value: &Value<'_>) -> Self {
        match value {
            Value::Missing => Self::Missing,
            Value::Flag(flag) => Self::Flag(*flag),
            Value::Number(number) => Self::Number(*number),
            Value::Text(text) => String::from_utf8(text.to_vec()).map_or_else(
                |error| Self::Bytes {
                    bytes: error.into_bytes(),
                },
                Self::Text,
            ),
        }
    }
}

impl Scalar {
    fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Bytes { bytes } => Some(bytes),
            _ => None,
        }
    }

    fn for_field(self, field: &FieldDef) -> Result<Value<'static>, String> {
        let is_id = |text: &str, sigil: u8| {
            text.strip_prefix(char::from(sigil))
                .and_then(|rest| digits::<u32>(rest.as_bytes()))
                .is_some()
        };
        let (value, wanted) = match (field.shape, self) {
            (Shape::Flag, Self::Flag(flag)) => return Ok(Value::Flag(flag)),
            (Shape::Number, Self::Number(number)) => return Ok(Value::Number(number)),
            (Shape::Id(sigil), Self::Text(text)) if is_id(&text, sigil) => {
                return Ok(Value::Text(text.into_bytes().into()));
            }
            (Shape::Flag, _) => (None, "true or false".into()),
            (Shape::Number, _) => (None, "an integer".into()),
            (Shape::Id(sigil), _) => (None, format!("an id such as \"{}1\"", char::from(sigil))),
            (Shape::Text | Shape::Path, text) => (text.into_bytes(), String::from("text")),
        };
        value
            .map(|bytes| Value::Text(bytes.into()))
            .ok_or_else(|| format!("field `{}` compares with {wanted}", field.name))
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Scalar::from(&Value::Text(Cow::Borrowed(self.as_bytes()))).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?
            .into_bytes()
            .map(Self::from)
            .ok_or_else(|| de::Error::custom("expected text"))
    }
}

macro_rules! ids {
    ($($id:ident),*) => {$(
        impl Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}
ids!(SessionId, WindowId, PaneId);

macro_rules! maps {
    ($($type:ty $([$generic:ident])?, |$this:ident| { $($key:literal: $value:expr),* })*) => {$(
        impl $(<$generic: Serialize>)? Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let ($this, mut map) = (self, serializer.serialize_map(Some([$($key),*].len()))?);
                $(map.serialize_entry($key, &$value)?;)*
                map.end()
            }
        }
    )*};
}

maps! {
    Winlink, |link| { "session": link.session.id(), "index": link.index, "window": link.window.id() }
    Linked<T> [T], |row| { "link": row.link, "session_name": row.session_name, "record": row.record }
    Snapshot, |all| {
        "format": 1, "sessions": all.sessions(), "windows": all.windows(), "panes": all.panes(),
        "links": all.links(), "clients": all.clients()
    }
}

impl<T: Serialize> Serialize for Selection<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

/// One node of a filter: a comparison, `all`, `any`, `not`, or `has` with `where`.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    op: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Scalar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Vec<Scalar>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    all: Option<Vec<Nested>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    any: Option<Vec<Nested>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not: Option<Nested>,
    #[serde(skip_serializing_if = "Option::is_none")]
    has: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", rename = "where")]
    inner: Option<Nested>,
}

/// A node that counts how deep it is being read, and refuses before the stack is at risk.
#[derive(Serialize)]
#[serde(transparent)]
struct Nested(Box<Stored>);

impl<'de> Deserialize<'de> for Nested {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
        struct Restore(usize);
        impl Drop for Restore {
            fn drop(&mut self) {
                DEPTH.set(self.0);
            }
        }
        let above = Restore(DEPTH.replace(DEPTH.get() + 1));
        if above.0 >= DEPTH_LIMIT {
            return Err(de::Error::custom(format_args!(
                "the filter nests more than {DEPTH_LIMIT} deep"
            )));
        }
        Box::deserialize(deserializer).map(Self)
    }
}

impl From<&Expr> for Nested {
    fn from(expr: &Expr) -> Self {
        let (parts, none) = (|| expr.parts().iter().map(Self::from), Stored::default());
        Self(Box::new(match expr {
            Expr::All(_) => Stored {
                all: Some(parts().collect()),
                ..none
            },
            Expr::Any(_) => Stored {
                any: Some(parts().collect()),
                ..none
            },
            Expr::Not(_) => Stored {
                not: parts().next(),
                ..none
            },
            Expr::Related(related) => Stored {
                has: Some(related.to.to_string()),
                inner: parts().next(),
                ..none
            },
            Expr::Test(field, test) => {
                let (op, value, values) = match test {
                    Test::Missing => ("is_missing", None, None),
                    Test::OneOf(values, _) => (
                        "one_of",
                        None,
                        Some(values.iter().map(Scalar::from).collect()),
                    ),
                    Test::Compare(op, value) => (OPS[*op as usize].1, Some(value.into()), None),
                    #[cfg(feature = "regex")]
                    Test::Regex(pattern) => {
                        ("regex", Some(Scalar::Text(pattern.0.to_string())), None)
                    }
                };
                Stored {
                    field: Some(field.name.into()),
                    op: Some(op.into()),
                    value,
                    values,
                    ..none
                }
            }
        }))
    }
}

impl Nested {
    fn check(self, kind: Kind) -> Result<Expr, String> {
        let each = |parts: Vec<Self>| {
            parts
                .into_iter()
                .map(|part| part.check(kind))
                .collect::<Result<_, _>>()
        };
        let Stored {
            field,
            op,
            value,
            values,
            all,
            any,
            not,
            has,
            inner,
        } = *self.0;
        let is_test = field.is_some() || op.is_some() || value.is_some() || values.is_some();
        match (field.zip(op), all, any, not, has, inner) {
            (Some((field, op)), None, None, None, None, None) => test(kind, &field, &op, value, values),
            (_, Some(parts), None, None, None, None) if !is_test => each(parts).map(Expr::All),
            (_, None, Some(parts), None, None, None) if !is_test => each(parts).map(Expr::Any),
            (_, None, None, Some(inner), None, None) if !is_test => inner.check(kind).map(Expr::negated),
            (_, None, None, None, Some(has), Some(inner)) if !is_test => {
                let relation = RELATIONS.iter().find(|(from, to)| *from == kind && to.to_string() == has);
                let (_, to) = relation.ok_or_else(|| format!("a {kind} has no relation `{has}`"))?;
                Ok(Expr::Related(Related { to: *to, inner: inner.check(*to)?.into() }))
            }
            _ => Err("a filter is exactly one of: `field` with `op`; `all`; `any`; `not`; `has` with `where`".into()),
        }
    }
}

fn test(
    kind: Kind,
    name: &str,
    op: &str,
    value: Option<Scalar>,
    values: Option<Vec<Scalar>>,
) -> Result<Expr, String> {
    let fields = match kind {
        Kind::Session => SessionInfo::FIELDS,
        Kind::Window => WindowInfo::FIELDS,
        Kind::Pane => PaneInfo::FIELDS,
        _ => ClientInfo::FIELDS,
    };
    let field = fields
        .iter()
        .find(|field| field.name == name)
        .ok_or_else(|| {
            format!(
                "unknown field `{name}`; a {kind} has {}",
                fields
                    .iter()
                    .map(|field| field.name)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        })?;
    let is_text = matches!(field.shape, Shape::Text | Shape::Path);
    let applies = |op: Op| match op {
        Op::Eq => true,
        Op::Lt | Op::Le | Op::Gt | Op::Ge => field.shape == Shape::Number,
        _ => is_text,
    };
    let compare = OPS
        .iter()
        .find(|(known, name, _)| *name == op && applies(*known))
        .map(|(op, ..)| *op);
    let test = match (op, compare, value, values) {
        (_, Some(op), Some(value), None) => Test::Compare(op, value.for_field(field)?),
        ("ne", _, value @ Some(_), None) => {
            return test(kind, name, "eq", value, None).map(Expr::negated);
        }
        ("is_missing", _, None, None) if field.optional => Test::Missing,
        ("is_present", _, None, None) if field.optional => {
            return Ok(Expr::Test(field, Test::Missing).negated());
        }
        ("one_of", _, None, Some(values)) => Test::one_of(
            values
                .into_iter()
                .map(|value| value.for_field(field))
                .collect::<Result<_, _>>()?,
        ),
        #[cfg(feature = "regex")]
        ("regex", _, Some(Scalar::Text(pattern)), None) if is_text => Test::Regex(
            crate::record::filter::expr::Pattern::new(&pattern)
                .map_err(|error| error.to_string())?,
        ),
        #[cfg(not(feature = "regex"))]
        ("regex", ..) => return Err("op `regex` needs tmuxkit's `regex` feature".into()),
        _ => {
            return Err(format!(
                "op `{op}` does not apply to field `{name}`, or lacks its `value` (`values` for `one_of`)"
            ));
        }
    };
    Ok(Expr::Test(field, test))
}

fn read<'de, T: Record, D: Deserializer<'de>>(deserializer: D) -> Result<Expr, D::Error> {
    Nested::deserialize(deserializer)?
        .check(T::KIND)
        .map_err(de::Error::custom)
}

/// A filter that could not be read back is not written.
fn write<S: Serializer>(expr: &Expr, serializer: S) -> Result<S::Ok, S::Error> {
    expr.check_depth(DEPTH_LIMIT)
        .map_err(serde::ser::Error::custom)?;
    Nested::from(expr).serialize(serializer)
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
            Err(de::Error::custom(
                "`has` asks about other objects; read this as a `TreeFilter`",
            ))
        } else {
            Ok(Self::new(expr))
        }
    }
}

impl<'de, T: Record> Deserialize<'de> for TreeFilter<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read::<T, D>(deserializer).map(Self::new)
    }
}
