//! Writes filters in tmux's format language, where tmux gives exactly the same answer.
//!
//! Every format made here expands to `0` or `1`.

use crate::base::error::Kind;
use crate::command::escape;
use crate::command::format::{self, Format, variable};
use crate::record::column::stored::Storage;
use crate::record::column::{FieldDef, Shape, Value};
use crate::record::filter::expr::{Expr, Related, Test};
use crate::record::filter::op::Op;

/// How many bytes of filter tmux is given. It parses them again for every row, and past a few
/// thousand that costs more than printing the row. This also keeps under its 100 levels of nesting.
pub(super) const ROOM: usize = 1000;
const TOO_LONG: &str = "tmux would take longer over it than to print the rows";

/// A format, or the reason why there is none.
pub(super) type Translated = Result<Format, &'static str>;

/// The format for `expr` on a row of `kind`. It takes its length from `room`.
pub(super) fn translate(expr: &Expr, kind: Kind, room: &mut usize) -> Translated {
    let format = write(expr, kind)?;
    *room = room.checked_sub(format.as_bytes().len()).ok_or(TOO_LONG)?;
    Ok(format)
}

fn write(expr: &Expr, kind: Kind) -> Translated {
    match expr {
        Expr::All(parts) => Ok(format::all(&each(parts, |part| write(part, kind))?)),
        Expr::Any(parts) => Ok(format::any(&each(parts, |part| write(part, kind))?)),
        Expr::Not(inner) => Ok(write(inner, kind)?.negated()),
        // A pane's row has its window's variables too.
        Expr::Related(Related {
            to: Kind::Window,
            inner,
        }) if kind == Kind::Pane => write(inner, Kind::Window),
        Expr::Related(_) => Err("tmux filters one row at a time, and this is about several"),
        Expr::Test(field, test) => write_test(field, test),
    }
}

fn each<T>(parts: &[T], translate: impl Fn(&T) -> Translated) -> Result<Vec<Format>, &'static str> {
    if parts.len() > ROOM {
        return Err(TOO_LONG);
    }
    parts.iter().map(translate).collect()
}

fn write_test(field: &FieldDef, test: &Test) -> Translated {
    let found = variable(field.variable);
    let format = match test {
        Test::Missing if matches!(Storage::of(field.variable), Storage::AsWorkingDir) => {
            return Err("tmux has a path even for a directory that has been removed");
        }
        Test::Missing => return Ok(found.equals("")),
        Test::OneOf { given, .. } => {
            format::any(&each(given, |value| compare(field, Op::Eq, value))?)
        }
        Test::Compare(op, value) => compare(field, *op, value)?,
        #[cfg(feature = "regex")]
        Test::Regex(_) => return Err("tmux's regular expressions are another dialect"),
    };
    // tmux would compare a missing value as empty, or as 0.
    if field.optional {
        Ok(found.differs_from("").and(format))
    } else {
        Ok(format)
    }
}

fn compare(field: &FieldDef, op: Op, value: &Value<'_>) -> Translated {
    /// tmux counts in floating point, which is exact below this.
    const EXACT: u64 = 1 << 53;
    let found = variable(field.variable);
    match (op, value) {
        (_, Value::Flag(true)) => Ok(found.choose(1, 0)),
        (_, Value::Flag(false)) => Ok(found.choose(0, 1)),
        (Op::Eq, Value::Number(number)) => Ok(found.equals(*number)),
        (_, Value::Number(number)) if number.unsigned_abs() >= EXACT => {
            Err("tmux's arithmetic is not exact for so large a number")
        }
        (Op::Lt, Value::Number(number)) => Ok(found.less_than(*number)),
        (Op::Le, Value::Number(number)) => Ok(found.at_most(*number)),
        (Op::Gt, Value::Number(number)) => Ok(found.greater_than(*number)),
        (Op::Ge, Value::Number(number)) => Ok(found.at_least(*number)),
        (_, Value::Text(text)) if !Storage::of(field.variable).compares_exactly(text) => {
            Err("tmux may hold this text in another form")
        }
        (Op::Eq, Value::Text(text)) => Ok(found.equals(literal(text)?)),
        (Op::Contains, Value::Text(text)) => Ok(found.matches(pattern(field, "*", text, "*")?)),
        (Op::StartsWith, Value::Text(text)) => Ok(found.matches(pattern(field, "", text, "*")?)),
        (Op::EndsWith, Value::Text(text)) => Ok(found.matches(pattern(field, "*", text, "")?)),
        _ => Err("how tmux folds letter case depends on its locale"),
    }
}

/// A pattern that matches `text` as it stands, between the wildcards `before` and `after`.
fn pattern(field: &FieldDef, before: &str, text: &[u8], after: &str) -> Translated {
    if field.shape == Shape::Path || str::from_utf8(text).is_err() {
        return Err("tmux's patterns go by characters, and this may not be UTF-8");
    }
    let escaped = escape::pattern(text);
    literal(&[before.as_bytes(), &escaped, after.as_bytes()].concat())
}

fn literal(text: &[u8]) -> Translated {
    format::literal(text).ok_or("tmux's formats cannot hold a NUL byte or `#[`")
}
