//! Writes filters in tmux's format language, where tmux gives exactly the same answer.
//!
//! Every format made here expands to `0` or `1`.

use crate::base::error::Kind;
use crate::command::escape;
use crate::record::filter::expr::{Expr, Op, Related, Test};
use crate::record::{FieldDef, Shape, Value};

/// How many bytes of filter tmux is given. It parses them again for every row, and past a few
/// thousand that costs more than printing the row. This also keeps under its 100 levels of nesting.
pub(super) const ROOM: usize = 1000;
const TOO_LONG: &str = "tmux would take longer over it than to print the rows";

type Translated = Result<Vec<u8>, &'static str>;

/// The format for `expr` on a row of `kind`, or why there is none. It takes its length from `room`.
pub(super) fn translate(expr: &Expr, kind: Kind, room: &mut usize) -> Translated {
    let format = format(expr, kind)?;
    *room = room.checked_sub(format.len()).ok_or(TOO_LONG)?;
    Ok(format)
}

fn call(operator: &str, left: &[u8], right: &[u8]) -> Vec<u8> {
    [b"#{", operator.as_bytes(), b":", left, b",", right, b"}"].concat()
}

/// `&&` and `||` take two operands, so they are paired off as a balanced tree.
pub(super) fn combine(operator: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    match parts {
        [] => if operator == "&&" { "1" } else { "0" }.into(),
        [only] => only.clone(),
        _ => {
            let (left, right) = parts.split_at(parts.len() / 2);
            call(
                operator,
                &combine(operator, left),
                &combine(operator, right),
            )
        }
    }
}

fn each<T>(operator: &str, parts: &[T], translate: impl Fn(&T) -> Translated) -> Translated {
    if parts.len() > ROOM {
        return Err(TOO_LONG);
    }
    Ok(combine(
        operator,
        &parts.iter().map(translate).collect::<Result<Vec<_>, _>>()?,
    ))
}

fn format(expr: &Expr, kind: Kind) -> Translated {
    match expr {
        Expr::All(parts) => each("&&", parts, |part| format(part, kind)),
        Expr::Any(parts) => each("||", parts, |part| format(part, kind)),
        Expr::Not(inner) => Ok(call("==", &format(inner, kind)?, b"0")),
        // A pane's row has its window's variables too.
        Expr::Related(Related {
            to: Kind::Window,
            inner,
        }) if kind == Kind::Pane => format(inner, Kind::Window),
        Expr::Related(_) => Err("tmux filters one row at a time, and this is about several"),
        Expr::Test(field, Test::Missing) => Ok(call("==", &variable(field), b"")),
        Expr::Test(field, Test::OneOf(values, _)) => present(
            field,
            each("||", values, |value| compare(field, Op::Eq, value))?,
        ),
        Expr::Test(field, Test::Compare(op, value)) => present(field, compare(field, *op, value)?),
        #[cfg(feature = "regex")]
        Expr::Test(_, Test::Regex(_)) => Err("tmux's regular expressions are another dialect"),
    }
}

fn variable(field: &FieldDef) -> Vec<u8> {
    format!("#{{{}}}", field.variable).into()
}

/// tmux would compare a missing value as empty, or as 0.
fn present(field: &FieldDef, format: Vec<u8>) -> Translated {
    Ok(if field.optional {
        call("&&", &call("!=", &variable(field), b""), &format)
    } else {
        format
    })
}

fn compare(field: &FieldDef, op: Op, value: &Value<'_>) -> Translated {
    let operand =
        |text: &[u8]| escape::operand(text).ok_or("tmux's formats cannot hold a NUL byte or `#[`");
    let number = |operator: &str, number: i64| {
        Ok(call(
            operator,
            &variable(field),
            number.to_string().as_bytes(),
        ))
    };
    match (op, value) {
        (_, Value::Flag(flag)) => Ok(format!(
            "#{{?{},{},{}}}",
            field.variable,
            u8::from(*flag),
            u8::from(!flag)
        )
        .into()),
        (Op::Eq, Value::Number(value)) => number("==", *value),
        (_, Value::Number(value)) if value.unsigned_abs() >= 1 << 53 => {
            Err("tmux's arithmetic is not exact for so large a number")
        }
        (Op::Lt, Value::Number(value)) => number("e|<", *value),
        (Op::Le, Value::Number(value)) => number("e|<=", *value),
        (Op::Gt, Value::Number(value)) => number("e|>", *value),
        (Op::Ge, Value::Number(value)) => number("e|>=", *value),
        (Op::Eq, Value::Text(text)) => Ok(call("==", &variable(field), &operand(text)?)),
        (Op::Contains | Op::StartsWith | Op::EndsWith, Value::Text(text)) => {
            if field.shape == Shape::Path || str::from_utf8(text).is_err() {
                return Err("tmux's patterns go by characters, and this may not be UTF-8");
            }
            let star = |open: bool| if open { &b"*"[..] } else { b"" };
            let pattern = [
                star(op != Op::StartsWith),
                &escape::pattern(text),
                star(op != Op::EndsWith),
            ]
            .concat();
            Ok(call("m", &operand(&pattern)?, &variable(field)))
        }
        _ => Err("how tmux folds letter case depends on its locale"),
    }
}
