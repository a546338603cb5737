//! The types that a record's field can have.

pub(crate) mod stored;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use crate::base::text::Text;
use crate::command::{Column, Daemon};

/// A column as filters and `serde` see it.
pub trait FieldType {
    /// Its shape, with no name yet.
    const FIELD: FieldDef;
    /// The type without its `Option`.
    type Present;

    fn value(&self) -> Value<'_>;
}

/// One row of a record's table.
#[derive(Debug, PartialEq, Eq)]
pub struct FieldDef {
    pub name: &'static str,
    pub variable: &'static str,
    pub shape: Shape,
    pub optional: bool,
}

impl FieldDef {
    pub(crate) const fn of(shape: Shape) -> Self {
        Self {
            name: "",
            variable: "",
            shape,
            optional: false,
        }
    }

    pub(crate) const fn named(self, name: &'static str, variable: &'static str) -> Self {
        Self {
            name,
            variable,
            ..self
        }
    }
}

/// Which comparisons mean something for a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Flag,
    Number,
    /// An id with this first character.
    Id(u8),
    Text,
    /// Text that is often not UTF-8.
    Path,
}

/// A field's value, in the form that filters compare.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<'a> {
    Missing,
    Flag(bool),
    Number(i64),
    Text(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub(super) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Missing => Value::Missing,
            Self::Flag(flag) => Value::Flag(flag),
            Self::Number(number) => Value::Number(number),
            Self::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("missing"),
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{:?}", OsStr::from_bytes(text)),
        }
    }
}

/// Makes a type one that a field can have. `parse` reads a column, and `value` is for filters.
macro_rules! field_type {
    ($type:ty, $shape:ident, $parse:expr, $value:expr) => {
        impl Column for $type {
            const QUOTED: bool = matches!(Shape::$shape, Shape::Text | Shape::Path);

            fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
                $parse(bytes)
            }
        }

        impl FieldType for $type {
            const FIELD: FieldDef = FieldDef::of(Shape::$shape);
            type Present = Self;

            fn value(&self) -> Value<'_> {
                $value(self)
            }
        }
    };
}

field_type!(bool, Flag, parse_flag, |flag: &bool| Value::Flag(*flag));
field_type!(u32, Number, parse_number, number_value);
field_type!(i32, Number, parse_number, number_value);
field_type!(SystemTime, Number, parse_time, time_value);
field_type!(Text, Text, |bytes| Some(Text::from(bytes)), text_value);
field_type!(PathBuf, Path, parse_path, text_value);

fn parse_flag(bytes: &[u8]) -> Option<bool> {
    Some(!matches!(bytes, b"" | b"0"))
}

fn parse_number<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

fn parse_time(bytes: &[u8]) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(parse_number(bytes)?))
}

fn parse_path(bytes: &[u8]) -> Option<PathBuf> {
    Some(OsStr::from_bytes(bytes).into())
}

fn number_value<T: Copy + Into<i64>>(number: &T) -> Value<'_> {
    Value::Number((*number).into())
}

/// Whole seconds since 1970, which is all that tmux tells. Any earlier time is -1.
fn time_value(time: &SystemTime) -> Value<'_> {
    Value::Number(match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(since) => i64::try_from(since.as_secs()).unwrap_or(i64::MAX),
        Err(_) => -1,
    })
}

pub(super) fn text_value(text: &impl AsRef<OsStr>) -> Value<'_> {
    Value::Text(text.as_ref().as_bytes().into())
}

/// tmux prints nothing for a value that it does not have.
impl<T: Column> Column for Option<T> {
    const QUOTED: bool = T::QUOTED;

    fn parse(bytes: &[u8], daemon: &Daemon) -> Option<Self> {
        if bytes.is_empty() {
            Some(None)
        } else {
            T::parse(bytes, daemon).map(Some)
        }
    }
}

impl<T: FieldType> FieldType for Option<T> {
    const FIELD: FieldDef = FieldDef {
        optional: true,
        ..T::FIELD
    };
    type Present = T;

    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Missing, T::value)
    }
}
