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

impl Column for bool {
    const QUOTED: bool = false;

    fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
        Some(!matches!(bytes, b"" | b"0"))
    }
}

impl FieldType for bool {
    const FIELD: FieldDef = FieldDef::of(Shape::Flag);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        Value::Flag(*self)
    }
}

impl Column for u32 {
    const QUOTED: bool = false;

    fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
        number(bytes)
    }
}

impl FieldType for u32 {
    const FIELD: FieldDef = FieldDef::of(Shape::Number);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        Value::Number(i64::from(*self))
    }
}

impl Column for i32 {
    const QUOTED: bool = false;

    fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
        number(bytes)
    }
}

impl FieldType for i32 {
    const FIELD: FieldDef = FieldDef::of(Shape::Number);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        Value::Number(i64::from(*self))
    }
}

impl Column for SystemTime {
    const QUOTED: bool = false;

    fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
        let since_1970 = Duration::from_secs(number(bytes)?);
        SystemTime::UNIX_EPOCH.checked_add(since_1970)
    }
}

impl FieldType for SystemTime {
    const FIELD: FieldDef = FieldDef::of(Shape::Number);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        Value::Number(seconds(*self))
    }
}

impl Column for Text {
    const QUOTED: bool = true;

    fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
        Some(bytes.into())
    }
}

impl FieldType for Text {
    const FIELD: FieldDef = FieldDef::of(Shape::Text);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        Value::Text(self.as_bytes().into())
    }
}

impl Column for PathBuf {
    const QUOTED: bool = true;

    fn parse(bytes: &[u8], _: &Daemon) -> Option<Self> {
        Some(OsStr::from_bytes(bytes).into())
    }
}

impl FieldType for PathBuf {
    const FIELD: FieldDef = FieldDef::of(Shape::Path);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        Value::Text(self.as_os_str().as_bytes().into())
    }
}

fn number<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// Whole seconds since 1970, which is all that tmux tells. Any earlier time is -1.
fn seconds(time: SystemTime) -> i64 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(since) => i64::try_from(since.as_secs()).unwrap_or(i64::MAX),
        Err(_) => -1,
    }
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
        match self {
            Some(present) => present.value(),
            None => Value::Missing,
        }
    }
}
