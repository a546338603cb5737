//! Builds expressions in tmux's format language, so that nobody writes their braces by hand.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::escape;
use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};

/// An expression that tmux expands. As a condition it holds unless it expands to nothing or `0`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Format(Vec<u8>);

/// The value of one of tmux's variables, or of an option or environment variable with this name.
pub(crate) fn variable(name: &str) -> Format {
    Format([b"#{", name.as_bytes(), b"}"].concat())
}

/// Any text, or `None` if it has a NUL byte or `#[`, which an expression cannot hold.
pub(crate) fn literal(text: impl AsRef<[u8]>) -> Option<Format> {
    escape::operand(text.as_ref()).map(Format)
}

/// Text that this crate made itself, and that has no `#`, `,` or `}`. A caller's text is a
/// [`literal`].
pub(crate) fn plain(text: impl ToString) -> Format {
    Format(text.to_string().into())
}

/// Holds if `condition` holds for some pane of the window.
pub(crate) fn any_pane(condition: Format) -> Format {
    each_pane(condition.choose("1", ""))
}

/// Holds if `condition` holds for some window of the session.
pub(crate) fn any_window(condition: Format) -> Format {
    each_window(condition.choose("1", ""))
}

/// Holds if `condition` holds for some session.
pub(crate) fn any_session(condition: Format) -> Format {
    each_session(condition.choose("1", ""))
}

/// Holds if `condition` holds for some client, attached or not.
pub(crate) fn any_client(condition: Format) -> Format {
    Format::apply("L", [condition.choose("1", "")])
}

/// `value` for each pane of the window, run together.
pub(crate) fn each_pane(value: Format) -> Format {
    Format::apply("P", [value])
}

/// `value` for each window of the session, run together.
pub(crate) fn each_window(value: Format) -> Format {
    Format::apply("W", [value])
}

/// `value` for each session, run together.
pub(crate) fn each_session(value: impl Into<Format>) -> Format {
    Format::apply("S", [value.into()])
}

/// The number of the pane's first row that holds `word`, counting from 1. `word` has no pattern.
pub(crate) fn row_holding(word: &str) -> Format {
    Format::apply("C", [plain(word)])
}

/// How many bytes the variable `name` has.
pub(crate) fn length_of(name: &str) -> Format {
    Format::apply("n", [plain(name)])
}

/// The value of the variable `name`, which is itself expanded as a format.
pub(crate) fn expanded(name: &str) -> Format {
    Format::apply("E", [plain(name)])
}

/// The value of the variable `name`, with each match of the regular expression `pattern` left out.
pub(crate) fn variable_without(name: &str, pattern: &str) -> Format {
    Format::apply(&format!("s/{pattern}//"), [plain(name)])
}

/// The value of the variable `name`, with a backslash before each character that a shell would
/// read.
pub(crate) fn quoted_variable(name: &str) -> Format {
    Format::apply("q", [plain(name)])
}

/// The value of a caller's format, quoted as a column of a row is.
pub(crate) fn column_of(format: &OsStr) -> Result<Format> {
    let whole = Format(format.as_bytes().into());
    if let Some(name) = whole.name() {
        return Ok(Format::apply("q", [Format(name.into())]));
    }
    let closed = escape::nested(format.as_bytes())
        .ok_or_else(|| Error::invalid("format", "a `#{` or a `#(` is left open"))?;
    // `q` takes only a name, but a substitution takes any text that has a `#{` in it.
    let nested = Format::apply("l", [plain("")]).followed_by(Format(closed));
    Ok(Format::apply(r"s/[\|<$]/\\\0/", [nested]))
}

/// Holds if all of `conditions` do, and so if there are none.
pub(crate) fn all(conditions: &[Format]) -> Format {
    pair_off(conditions, Format::and).unwrap_or_else(|| plain(1))
}

/// Holds if any of `conditions` does.
pub(crate) fn any(conditions: &[Format]) -> Format {
    pair_off(conditions, Format::or).unwrap_or_else(|| plain(0))
}

/// Holds unless each of the variables `names` is `0`. tmux is quicker with this than with [`any`].
pub(crate) fn any_flag(names: &[&str]) -> Format {
    let values = names.iter().map(|name| variable(name));
    let values = values.fold(plain(""), Format::followed_by);
    values.differs_from(plain("0".repeat(names.len())))
}

/// `&&` and `||` take two operands, and tmux nests only so deep, so the tree is kept balanced.
fn pair_off(parts: &[Format], join: fn(Format, Format) -> Format) -> Option<Format> {
    if parts.len() < 2 {
        return parts.first().cloned();
    }
    let (left, right) = parts.split_at(parts.len() / 2);
    Some(join(pair_off(left, join)?, pair_off(right, join)?))
}

impl Format {
    /// `#{operator:first,second}`.
    fn apply<const N: usize>(operator: &str, operands: [Self; N]) -> Self {
        let operands = operands.map(|operand| operand.0).join(&b',');
        Self([b"#{", operator.as_bytes(), b":", &operands, b"}"].concat())
    }

    pub fn equals(self, other: impl Into<Self>) -> Self {
        Self::apply("==", [self, other.into()])
    }

    pub fn differs_from(self, other: impl Into<Self>) -> Self {
        Self::apply("!=", [self, other.into()])
    }

    pub fn less_than(self, other: impl Into<Self>) -> Self {
        Self::apply("e|<", [self, other.into()])
    }

    pub fn at_most(self, other: impl Into<Self>) -> Self {
        Self::apply("e|<=", [self, other.into()])
    }

    pub fn greater_than(self, other: impl Into<Self>) -> Self {
        Self::apply("e|>", [self, other.into()])
    }

    pub fn at_least(self, other: impl Into<Self>) -> Self {
        Self::apply("e|>=", [self, other.into()])
    }

    pub fn plus(self, other: impl Into<Self>) -> Self {
        Self::apply("e|+", [self, other.into()])
    }

    pub fn times(self, other: impl Into<Self>) -> Self {
        Self::apply("e|*", [self, other.into()])
    }

    /// Holds if all of it matches `pattern`, which is as for a shell's file names.
    pub fn matches(self, pattern: impl Into<Self>) -> Self {
        Self::apply("m", [pattern.into(), self])
    }

    /// Holds if some of it matches the extended regular expression `pattern`.
    pub fn matches_regex(self, pattern: &'static str) -> Self {
        Self::apply("m/r", [plain(pattern), self])
    }

    pub fn and(self, other: Self) -> Self {
        Self::apply("&&", [self, other])
    }

    pub fn or(self, other: Self) -> Self {
        Self::apply("||", [self, other])
    }

    /// Holds if this, which must expand to `0` or `1`, does not.
    pub fn negated(self) -> Self {
        self.equals(0)
    }

    /// `then` if this holds, and else `otherwise`.
    pub fn choose(self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        // tmux is quicker to look up a bare name than to expand a format.
        let condition = self.name().unwrap_or(&self.0);
        Self(
            [
                b"#{?",
                condition,
                b",",
                &then.into().0,
                b",",
                &otherwise.into().0,
                b"}",
            ]
            .concat(),
        )
    }

    /// Holds only if this holds and tmux has expanded all of it.
    ///
    /// From 3.7, once a format has taken 100 ms, each part of it that is left expands to nothing.
    /// That can make a comparison come out either way. The chosen branch is expanded last, so it
    /// shows that time had not run out.
    pub fn surely(self) -> Self {
        self.choose(1, "")
    }

    pub fn followed_by(mut self, other: impl Into<Self>) -> Self {
        self.0.append(&mut other.into().0);
        self
    }

    /// This [`plain`] text cut to a width. That drops any character whose width tmux does not know.
    pub fn cut_to(self, cells: u32) -> Self {
        Self::apply(&format!("={cells}"), [Self::apply("l", [self])])
    }

    /// How many columns tmux gives this [`plain`] text.
    pub fn width(self) -> Self {
        Self::apply("w", [Self::apply("l", [self])])
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The variable's name, if this is just one variable.
    fn name(&self) -> Option<&[u8]> {
        let name = self.0.strip_prefix(b"#{")?.strip_suffix(b"}")?;
        name.iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || b"_@-".contains(&byte))
            .then_some(name)
    }
}

impl AsRef<OsStr> for Format {
    fn as_ref(&self) -> &OsStr {
        OsStr::from_bytes(&self.0)
    }
}

macro_rules! plain_values {
    ($($type:ty),*) => {$(
        impl From<$type> for Format {
            fn from(value: $type) -> Self {
                plain(value)
            }
        }
    )*};
}
plain_values!(
    &'static str,
    i32,
    u32,
    i64,
    usize,
    SessionId,
    WindowId,
    PaneId
);

#[cfg(test)]
mod tests {
    use super::*;

    fn text(format: Format) -> String {
        String::from_utf8(format.0).expect("the test's formats are UTF-8")
    }

    #[test]
    fn operators_nest() {
        let wide = variable("window_width").greater_than(80);
        let format = variable("pane_dead").or(wide.negated());
        assert_eq!(
            text(format),
            "#{||:#{pane_dead},#{==:#{e|>:#{window_width},80},0}}"
        );
    }

    #[test]
    fn a_choice_names_a_lone_variable_and_nests_anything_else() {
        assert_eq!(
            text(any_pane(variable("pane_dead"))),
            "#{P:#{?pane_dead,1,}}"
        );
        let two = variable("a").followed_by(variable("b"));
        assert_eq!(text(two.choose("x", "y")), "#{?#{a}#{b},x,y}");
    }

    #[test]
    fn a_literal_cannot_end_its_operand() {
        let format = variable("pane_title").equals(literal("a,b}#{pid}").expect("it can be held"));
        assert_eq!(text(format), "#{==:#{pane_title},a#,b#}##{pid#}}");
        assert_eq!(literal("#[bold]"), None);
    }

    #[test]
    fn many_conditions_make_a_balanced_tree() {
        let parts = ["a", "b", "c", "d"].map(plain);
        assert_eq!(text(all(&parts)), "#{&&:#{&&:a,b},#{&&:c,d}}");
        assert_eq!(text(any(&parts[..1])), "a");
        assert_eq!(text(all(&[])), "1");
        assert_eq!(text(any(&[])), "0");
    }
}
