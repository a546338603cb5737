//! The stored form of a filter, and how a filter is put into it.

use serde::Serialize;

use super::scalar::Scalar;
use crate::record::column::FieldDef;
use crate::record::filter::expr::{Expr, Test};
use crate::record::filter::op::Op;

/// One node of a filter: a comparison, `all`, `any`, `not`, or `has` with `where`.
#[derive(Default, Serialize)]
pub(super) struct Stored {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Scalar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<Scalar>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all: Option<Vec<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub any: Option<Vec<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not: Option<Box<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", rename = "where")]
    pub inner: Option<Box<Self>>,
}

impl Stored {
    pub fn of(expr: &Expr) -> Self {
        let mut node = Self::default();
        match expr {
            Expr::All(parts) => node.all = Some(parts.iter().map(Self::of).collect()),
            Expr::Any(parts) => node.any = Some(parts.iter().map(Self::of).collect()),
            Expr::Not(inner) => node.not = Some(Box::new(Self::of(inner))),
            Expr::Related(related) => {
                node.has = Some(related.to.to_string());
                node.inner = Some(Box::new(Self::of(&related.inner)));
            }
            Expr::Test(field, test) => node.set_test(field, test),
        }
        node
    }

    fn set_test(&mut self, field: &FieldDef, test: &Test) {
        self.field = Some(field.name.into());
        match test {
            Test::Missing => self.op = Some("is_missing".into()),
            Test::OneOf { given, .. } => {
                self.op = Some("one_of".into());
                self.values = Some(given.iter().map(Scalar::from).collect());
            }
            Test::Compare(op, value) => {
                self.op = Some(name_of(*op).into());
                self.value = Some(Scalar::from(value));
            }
            #[cfg(feature = "regex")]
            Test::Regex(pattern) => {
                self.op = Some("regex".into());
                self.value = Some(Scalar::Text(pattern.0.to_string()));
            }
        }
    }
}

/// An operator's stored name, which is also the name of its method.
fn name_of(op: Op) -> &'static str {
    match op {
        Op::Eq => "eq",
        Op::Lt => "lt",
        Op::Le => "le",
        Op::Gt => "gt",
        Op::Ge => "ge",
        Op::Contains => "contains",
        Op::StartsWith => "starts_with",
        Op::EndsWith => "ends_with",
        Op::FoldEq => "eq_ignore_case",
        Op::FoldContains => "contains_ignore_case",
        Op::FoldStartsWith => "starts_with_ignore_case",
        Op::FoldEndsWith => "ends_with_ignore_case",
    }
}

/// The operator that has this stored name.
pub(super) fn op_named(name: &str) -> Option<Op> {
    const ALL: [Op; 12] = [
        Op::Eq,
        Op::Lt,
        Op::Le,
        Op::Gt,
        Op::Ge,
        Op::Contains,
        Op::StartsWith,
        Op::EndsWith,
        Op::FoldEq,
        Op::FoldContains,
        Op::FoldStartsWith,
        Op::FoldEndsWith,
    ];
    ALL.into_iter().find(|op| name_of(*op) == name)
}
