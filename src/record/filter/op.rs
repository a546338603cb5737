//! The operators that compare a field with a value.

use bstr::ByteSlice;

use super::super::column::Value;

/// A comparison. Those that start with `Fold` ignore letter case.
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

impl Op {
    /// How the operator reads in a displayed filter.
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Eq => "==",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::Contains => "contains",
            Self::StartsWith => "starts with",
            Self::EndsWith => "ends with",
            Self::FoldEq => "is, in any case,",
            Self::FoldContains => "contains, in any case,",
            Self::FoldStartsWith => "starts, in any case, with",
            Self::FoldEndsWith => "ends, in any case, with",
        }
    }

    /// Whether a field whose value is `found` passes a comparison with `wanted`.
    pub(super) fn holds(self, found: &Value<'_>, wanted: &Value<'_>) -> bool {
        match (found, wanted) {
            (Value::Number(found), Value::Number(wanted)) => {
                self.holds_for_numbers(*found, *wanted)
            }
            (Value::Text(found), Value::Text(wanted)) => self.holds_for_text(found, wanted),
            _ => self == Self::Eq && found == wanted,
        }
    }

    fn holds_for_numbers(self, found: i64, wanted: i64) -> bool {
        match self {
            Self::Eq => found == wanted,
            Self::Lt => found < wanted,
            Self::Le => found <= wanted,
            Self::Gt => found > wanted,
            Self::Ge => found >= wanted,
            _ => false,
        }
    }

    fn holds_for_text(self, found: &[u8], wanted: &[u8]) -> bool {
        match self {
            Self::Eq => found == wanted,
            Self::Contains => found.contains_str(wanted),
            Self::StartsWith => found.starts_with(wanted),
            Self::EndsWith => found.ends_with(wanted),
            Self::FoldEq => fold(found) == fold(wanted),
            Self::FoldContains => fold(found).contains_str(fold(wanted)),
            Self::FoldStartsWith => fold(found).starts_with(&fold(wanted)),
            Self::FoldEndsWith => fold(found).ends_with(&fold(wanted)),
            Self::Lt | Self::Le | Self::Gt | Self::Ge => false,
        }
    }
}

/// Lower case, letter by letter, so that a part folds as it does within the whole.
fn fold(text: &[u8]) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        let upper = chunk.valid().chars().flat_map(char::to_uppercase);
        let lower: String = upper.flat_map(char::to_lowercase).collect();
        folded.extend(lower.bytes());
        folded.extend(chunk.invalid());
    }
    folded
}
