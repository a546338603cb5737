//! A filter without its record type: what it is made of, what it means and how it reads.

use std::{fmt, slice};

#[cfg(feature = "regex")]
use regex::bytes::Regex;

use super::super::column::{FieldDef, Value};
use super::super::table::Table;
use super::op::Op;
use crate::base::error::{Error, Kind, Result};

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

/// What is asked of one field's value.
#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Missing,
    OneOf {
        /// The values in the caller's order, for showing and storing.
        given: Vec<Value<'static>>,
        /// The same values, for searching.
        sorted: Vec<Value<'static>>,
    },
    Compare(Op, Value<'static>),
    #[cfg(feature = "regex")]
    Regex(Pattern),
}

/// Whether any of an object's relatives passes a filter.
#[derive(Debug, Clone, PartialEq)]
pub struct Related {
    pub to: Kind,
    pub inner: Box<Expr>,
}

#[cfg(feature = "regex")]
#[derive(Debug, Clone)]
pub struct Pattern(pub Regex);

#[cfg(feature = "regex")]
impl Pattern {
    pub(crate) fn new(pattern: &str) -> Result<Self> {
        Regex::new(pattern)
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

impl Test {
    pub(crate) fn one_of(given: Vec<Value<'static>>) -> Self {
        let mut sorted = given.clone();
        sorted.sort_unstable();
        Self::OneOf { given, sorted }
    }

    fn holds(&self, found: &Value<'_>) -> bool {
        match self {
            Self::Missing => *found == Value::Missing,
            Self::OneOf { sorted, .. } => sorted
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
        match self {
            Self::All(parts) => parts,
            other => vec![other],
        }
    }

    /// The parts of which one must hold.
    fn disjuncts(self) -> Vec<Self> {
        match self {
            Self::Any(parts) => parts,
            other => vec![other],
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        let mut parts = self.conjuncts();
        parts.extend(other.conjuncts());
        Self::All(parts)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        let mut parts = self.disjuncts();
        parts.extend(other.disjuncts());
        Self::Any(parts)
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    /// The expressions directly inside this one.
    pub(crate) fn parts(&self) -> &[Self] {
        match self {
            Self::Test(..) => &[],
            Self::All(parts) | Self::Any(parts) => parts,
            Self::Not(inner) | Self::Related(Related { inner, .. }) => slice::from_ref(inner),
        }
    }

    /// Refuses an expression that has more than `allowed` levels.
    pub(crate) fn check_depth(&self, allowed: usize) -> Result<()> {
        if allowed == 0 {
            let reason = format!("it nests more than {DEPTH_LIMIT} deep");
            return Err(Error::invalid("filter", reason));
        }
        for part in self.parts() {
            part.check_depth(allowed - 1)?;
        }
        Ok(())
    }

    pub(crate) fn has_relation(&self) -> bool {
        matches!(self, Self::Related(_)) || self.parts().iter().any(Self::has_relation)
    }

    /// Whether `record` passes an expression that does not ask about its relatives.
    pub(crate) fn holds_alone(&self, record: &impl Table) -> bool {
        self.holds(record, &|_| false)
    }

    /// Whether `record` passes. `related` answers the questions about its relatives.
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
    let items: Vec<String> = items.iter().map(ToString::to_string).collect();
    items.join(separator)
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Test(field, Test::Missing) => write!(f, "{} is missing", field.name),
            Self::Test(field, Test::OneOf { given, .. }) => {
                write!(f, "{} in [{}]", field.name, joined(given, ", "))
            }
            Self::Test(field, Test::Compare(op, value)) => {
                write!(f, "{} {} {value}", field.name, op.phrase())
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
