//! Turns a stored filter into an expression, refusing whatever the typed methods could not build.

use super::scalar::Scalar;
use super::stored::StoredFilter;
use crate::base::error::Kind;
use crate::base::text::digits;
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::session::SessionInfo;
use crate::objects::window::WindowInfo;
use crate::query::relation::relatives_of;
use crate::record::column::{FieldDef, Shape, Value};
#[cfg(feature = "regex")]
use crate::record::filter::expr::Pattern;
use crate::record::filter::expr::{Expr, Related, Test};
use crate::record::filter::op::{OPS, Op};
use crate::record::table::Table;

/// What was read, or the message that says why it cannot be.
type Checked<T> = Result<T, String>;

const NOT_ONE_FORM: &str =
    "a filter is exactly one of: `field` with `op`; `all`; `any`; `not`; `has` with `where`";

/// The expression that `node` stands for, as a filter on records of `kind`.
pub(super) fn expression(node: StoredFilter, kind: Kind) -> Checked<Expr> {
    let forms = [
        node.field.is_some() || node.op.is_some() || node.value.is_some() || node.values.is_some(),
        node.all.is_some(),
        node.any.is_some(),
        node.not.is_some(),
        node.has.is_some() || node.inner.is_some(),
    ];
    if forms.iter().filter(|present| **present).count() > 1 {
        return Err(NOT_ONE_FORM.into());
    }

    let each = |nodes: Vec<StoredFilter>| {
        let expressions = nodes.into_iter().map(|node| expression(node, kind));
        expressions.collect::<Checked<_>>()
    };
    if let (Some(name), Some(op)) = (node.field, node.op) {
        test(field_named(&name, kind)?, &op, node.value, node.values)
    } else if let Some(parts) = node.all {
        each(parts).map(Expr::All)
    } else if let Some(parts) = node.any {
        each(parts).map(Expr::Any)
    } else if let Some(inner) = node.not {
        expression(*inner, kind).map(Expr::negated)
    } else if let (Some(relative), Some(inner)) = (node.has, node.inner) {
        relation(&relative, *inner, kind)
    } else {
        Err(NOT_ONE_FORM.into())
    }
}

fn relation(relative: &str, inner: StoredFilter, kind: Kind) -> Checked<Expr> {
    let is_named = |to: &&Kind| to.to_string() == relative;
    let Some(&to) = relatives_of(kind).iter().find(is_named) else {
        return Err(format!("a {kind} has no relation `{relative}`"));
    };
    let inner = Box::new(expression(inner, to)?);
    Ok(Expr::Related(Related { to, inner }))
}

fn field_named(name: &str, kind: Kind) -> Checked<&'static FieldDef> {
    let fields = match kind {
        Kind::Session => SessionInfo::FIELDS,
        Kind::Window => WindowInfo::FIELDS,
        Kind::Pane => PaneInfo::FIELDS,
        _ => ClientInfo::FIELDS,
    };
    let found = fields.iter().find(|field| field.name == name);
    found.ok_or_else(|| {
        let names: Vec<_> = fields.iter().map(|field| field.name).collect();
        format!("unknown field `{name}`; a {kind} has {}", names.join(", "))
    })
}

fn test(
    field: &'static FieldDef,
    op: &str,
    value: Option<Scalar>,
    values: Option<Vec<Scalar>>,
) -> Checked<Expr> {
    let misfit = || {
        let name = field.name;
        format!(
            "op `{op}` does not apply to field `{name}`, \
             or lacks its `value` (`values` for `one_of`)"
        )
    };
    let test = match (op, value, values) {
        ("is_missing" | "is_present", None, None) if field.optional => Test::Missing,
        ("one_of", None, Some(values)) => {
            let operands = values.into_iter().map(|value| operand(field, value));
            Test::one_of(operands.collect::<Checked<_>>()?)
        }
        #[cfg(feature = "regex")]
        ("regex", Some(Scalar::Text(pattern)), None) if is_text(field) => {
            Test::Regex(Pattern::new(&pattern).map_err(|error| error.to_string())?)
        }
        #[cfg(not(feature = "regex"))]
        ("regex", ..) => return Err("op `regex` needs tmuxkit's `regex` feature".into()),
        ("ne", Some(value), None) => Test::Compare(Op::Eq, operand(field, value)?),
        (_, Some(value), None) => match OPS.iter().find(|(_, name, _)| *name == op) {
            Some(&(op, ..)) if applies(op, field) => Test::Compare(op, operand(field, value)?),
            _ => return Err(misfit()),
        },
        _ => return Err(misfit()),
    };
    let expr = Expr::Test(field, test);
    match op {
        "ne" | "is_present" => Ok(expr.negated()),
        _ => Ok(expr),
    }
}

fn applies(op: Op, field: &FieldDef) -> bool {
    match op {
        Op::Eq => true,
        Op::Lt | Op::Le | Op::Gt | Op::Ge => field.shape == Shape::Number,
        _ => is_text(field),
    }
}

fn is_text(field: &FieldDef) -> bool {
    matches!(field.shape, Shape::Text | Shape::Path)
}

/// `scalar` as a value to compare `field` with.
fn operand(field: &FieldDef, scalar: Scalar) -> Checked<Value<'static>> {
    let text = |bytes: Vec<u8>| Value::Text(bytes.into());
    let value = match (field.shape, scalar) {
        (Shape::Flag, Scalar::Flag(flag)) => Some(Value::Flag(flag)),
        (Shape::Number, Scalar::Number(number)) => Some(Value::Number(number)),
        (Shape::Id(sigil), Scalar::Text(id)) if is_id(&id, sigil) => Some(text(id.into_bytes())),
        (Shape::Text | Shape::Path, scalar) => scalar.into_bytes().map(text),
        _ => None,
    };
    value.ok_or_else(|| {
        let wanted = match field.shape {
            Shape::Flag => "true or false".into(),
            Shape::Number => "an integer".into(),
            Shape::Id(sigil) => format!("an id such as \"{}1\"", char::from(sigil)),
            Shape::Text | Shape::Path => "text".into(),
        };
        format!("field `{}` compares with {wanted}", field.name)
    })
}

fn is_id(text: &str, sigil: u8) -> bool {
    let number = text.as_bytes().strip_prefix(&[sigil]);
    number.and_then(digits::<u32>).is_some()
}
