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

/// Each operator in order, with the name of its method, under which it is also stored, and with how
/// it reads in a displayed filter.
#[rustfmt::skip]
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
    (Op::FoldContains, "contains_ignore_case", "contains, in any case,"),
    (Op::FoldStartsWith, "starts_with_ignore_case", "starts, in any case, with"),
    (Op::FoldEndsWith, "ends_with_ignore_case", "ends, in any case, with"),
];

impl Op {
    pub(super) fn phrase(self) -> &'static str {
        OPS[self as usize].2
    }

    /// Whether a field whose value is `found` passes a comparison with `wanted`.
    pub(super) fn holds(self, found: &Value<'_>, wanted: &Value<'_>) -> bool {
        let texts = |holds: fn(&[u8], &[u8]) -> bool| match (found, wanted) {
            (Value::Text(found), Value::Text(wanted)) => holds(found, wanted),
            _ => false,
        };
        match self {
            _ if *found == Value::Missing => false,
            Self::Eq => found == wanted,
            Self::Lt => found < wanted,
            Self::Le => found <= wanted,
            Self::Gt => found > wanted,
            Self::Ge => found >= wanted,
            Self::Contains => texts(|text, part| text.contains_str(part)),
            Self::StartsWith => texts(<[u8]>::starts_with),
            Self::EndsWith => texts(<[u8]>::ends_with),
            Self::FoldEq => texts(|text, other| fold(text) == fold(other)),
            Self::FoldContains => texts(|text, part| fold(text).contains_str(fold(part))),
            Self::FoldStartsWith => texts(|text, part| fold(text).starts_with(&fold(part))),
            Self::FoldEndsWith => texts(|text, part| fold(text).ends_with(&fold(part))),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_operators() {
        for (place, (op, name, _)) in OPS.into_iter().enumerate() {
            assert_eq!(op as usize, place, "{name}");
        }
    }
}
