//! A filter without its record type: what it is made of, what it means and how it reads.

use std::fmt;

use bstr::ByteSlice;

use crate::base::error::{Error, Result};
use crate::record::column::{FieldDef, Value};
use crate::record::table::Table;

/// How deep a filter may nest, in a query or when deserialized.
pub(crate) const DEPTH_LIMIT: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    Test(&'static FieldDef, Test),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Not(Box<Expr>),
    Related(Related),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Missing,
    /// The values as given, and sorted for searching.
    OneOf(Vec<Value<'static>>, Vec<Value<'static>>),
    Compare(Op, Value<'static>),
    #[cfg(feature = "regex")]
    Regex(Pattern),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Op {
    Eq,
    Lt,
    Le,
    Gt,
    Ge,
    Contains,
    StartsWith,
    EndsWith,
    FoldEq,
    FoldContains,
    FoldStartsWith,
    FoldEndsWith,
}

/// Each operator with the name of its method, which is also its stored name, and how it reads.
pub(crate) const OPS: [(Op, &str, &str); 12] = [
    (Op::Eq, "eq", "=="),
    (Op::Lt, "lt", "<"),
    (Op::Le, "le", "<="),
    (Op::Gt, "gt", ">"),
    (Op::Ge, "ge", ">="),
    (Op::Contains, "contains", "contains"),
    (Op::StartsWith, "starts_with", "starts with"),
    (Op::EndsWith, "ends_with", "ends with"),
    (Op::FoldEq, "eq_ignore_case", "is, in any case,"),
    (
        Op::FoldContains,
        "contains_ignore_case",
        "contains, in any case,",
    ),
    (
        Op::FoldStartsWith,
        "starts_with_ignore_case",
        "starts, in any case, with",
    ),
    (
        Op::FoldEndsWith,
        "ends_with_ignore_case",
        "ends, in any case, with",
    ),
];

/// Whether any of an object's relatives passes a filter.
#[derive(Debug, Clone, PartialEq)]
pub struct Related {
    pub to: crate::base::error::Kind,
    pub inner: Box<Expr>,
}

#[cfg(feature = "regex")]
#[derive(Debug, Clone)]
pub struct Pattern(pub regex::bytes::Regex);

#[cfg(feature = "regex")]
impl Pattern {
    pub(crate) fn new(pattern: &str) -> Result<Self> {
        regex::bytes::Regex::new(pattern)
            .map(Self)
            .map_err(|error| Error::invalid("regex", error.to_string()))
    }
}

#[cfg(feature = "regex")]
impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

/// Lower case, letter by letter, so that a part folds as it does within the whole.
fn fold(text: &[u8]) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        folded.extend(
            chunk
                .valid()
                .chars()
                .flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
                .collect::<String>()
                .bytes(),
        );
        folded.extend(chunk.invalid());
    }
    folded
}

impl Op {
    /// The operator that this one applies to folded text, if it ignores case.
    pub(crate) fn unfolded(self) -> Option<Self> {
        match self {
            Self::FoldEq => Some(Self::Eq),
            Self::FoldContains => Some(Self::Contains),
            Self::FoldStartsWith => Some(Self::StartsWith),
            Self::FoldEndsWith => Some(Self::EndsWith),
            _ => None,
        }
    }

    fn holds(self, found: &Value<'_>, wanted: &Value<'_>) -> bool {
        match (self, found, wanted) {
            (Self::Eq, ..) => found == wanted,
            (Self::Lt, Value::Number(found), Value::Number(wanted)) => found < wanted,
            (Self::Le, Value::Number(found), Value::Number(wanted)) => found <= wanted,
            (Self::Gt, Value::Number(found), Value::Number(wanted)) => found > wanted,
            (Self::Ge, Value::Number(found), Value::Number(wanted)) => found >= wanted,
            (Self::Contains, Value::Text(found), Value::Text(wanted)) => found.contains_str(wanted),
            (Self::StartsWith, Value::Text(found), Value::Text(wanted)) => {
                found.starts_with(wanted)
            }
            (Self::EndsWith, Value::Text(found), Value::Text(wanted)) => found.ends_with(wanted),
            (_, Value::Text(found), Value::Text(wanted)) => self.unfolded().is_some_and(|op| {
                op.holds(
                    &Value::Text(fold(found).into()),
                    &Value::Text(fold(wanted).into()),
                )
            }),
            _ => false,
        }
    }
}

impl Test {
    pub(crate) fn one_of(given: Vec<Value<'static>>) -> Self {
        let mut sorted = given.clone();
        sorted.sort_unstable();
        Self::OneOf(given, sorted)
    }

    fn holds(&self, found: &Value<'_>) -> bool {
        match self {
            Self::Missing => *found == Value::Missing,
            Self::OneOf(_, sorted) => sorted
                .binary_search_by(|wanted| Value::cmp(wanted, found))
                .is_ok(),
            Self::Compare(op, wanted) => op.holds(found, wanted),
            #[cfg(feature = "regex")]
            Self::Regex(pattern) => matches!(found, Value::Text(text) if pattern.0.is_match(text)),
        }
    }
}

impl Expr {
    /// The parts that must all hold.
    pub(crate) fn conjuncts(self) -> Vec<Self> {
        if let Self::All(parts) = self {
            parts
        } else {
            vec![self]
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        let mut parts = self.conjuncts();
        parts.extend(other.conjuncts());
        Self::All(parts)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        let disjuncts = |expr| {
            if let Self::Any(parts) = expr {
                parts
            } else {
                vec![expr]
            }
        };
        let mut parts = disjuncts(self);
        parts.extend(disjuncts(other));
        Self::Any(parts)
    }

    pub(crate) fn negated(self) -> Self {
        if let Self::Not(inner) = self {
            *inner
        } else {
            Self::Not(self.into())
        }
    }

    pub(crate) fn parts(&self) -> &[Self] {
        match self {
            Self::Test(..) => &[],
            Self::All(parts) | Self::Any(parts) => parts,
            Self::Not(inner) | Self::Related(Related { inner, .. }) => std::slice::from_ref(inner),
        }
    }

    pub(crate) fn check_depth(&self, allowed: usize) -> Result<()> {
        let below = allowed.checked_sub(1).ok_or_else(|| {
            Error::invalid("filter", format!("it nests more than {DEPTH_LIMIT} deep"))
        })?;
        self.parts()
            .iter()
            .try_for_each(|part| part.check_depth(below))
    }

    pub(crate) fn has_relation(&self) -> bool {
        matches!(self, Self::Related(_)) || self.parts().iter().any(Self::has_relation)
    }

    pub(crate) fn holds(&self, record: &impl Table, related: &dyn Fn(&Related) -> bool) -> bool {
        match self {
            Self::Test(field, test) => test.holds(&record.value(field.name)),
            Self::All(parts) => parts.iter().all(|part| part.holds(record, related)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(record, related)),
            Self::Not(inner) => !inner.holds(record, related),
            Self::Related(relation) => related(relation),
        }
    }
}

fn joined(items: &[impl fmt::Display], separator: &str) -> String {
    items
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(separator)
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Test(field, Test::Missing) => write!(f, "{} is missing", field.name),
            Self::Test(field, Test::OneOf(values, _)) => {
                write!(f, "{} in [{}]", field.name, joined(values, ", "))
            }
            Self::Test(field, Test::Compare(op, value)) => {
                write!(f, "{} {} {value}", field.name, OPS[*op as usize].2)
            }
            #[cfg(feature = "regex")]
            Self::Test(field, Test::Regex(pattern)) => {
                write!(f, "{} matches /{}/", field.name, pattern.0)
            }
            Self::All(parts) | Self::Any(parts) if parts.len() == 1 => parts[0].fmt(f),
            Self::All(parts) if parts.is_empty() => f.write_str("anything"),
            Self::Any(parts) if parts.is_empty() => f.write_str("nothing"),
            Self::All(parts) => write!(f, "({})", joined(parts, " and ")),
            Self::Any(parts) => write!(f, "({})", joined(parts, " or ")),
            Self::Not(inner) => write!(f, "not ({inner})"),
            Self::Related(Related { to, inner }) => write!(f, "has a {to} where ({inner})"),
        }
    }
}
