//! The types that a record's field can have.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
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

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<'a> {
    Missing,
    Flag(bool),
    Number(i64),
    Text(Cow<'a, [u8]>),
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

macro_rules! columns {
    ($($type:ty: $shape:ident, |$bytes:ident| $parse:expr, |$this:ident| $value:expr;)*) => {$(
        impl Column for $type {
            const QUOTED: bool = matches!(Shape::$shape, Shape::Text | Shape::Path);

            fn parse($bytes: &[u8], _: &Daemon) -> Option<Self> {
                $parse
            }
        }

        impl FieldType for $type {
            const FIELD: FieldDef = FieldDef::of(Shape::$shape);
            type Present = Self;

            fn value(&self) -> Value<'_> {
                let $this = self;
                $value
            }
        }
    )*};
}

columns! {
    bool: Flag, |bytes| Some(!matches!(bytes, b"" | b"0")), |flag| Value::Flag(*flag);
    u32: Number, |bytes| number(bytes), |number| Value::Number((*number).into());
    i32: Number, |bytes| number(bytes), |number| Value::Number((*number).into());
    SystemTime: Number,
        |bytes| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(number(bytes)?)),
        |time| Value::Number(seconds(*time));
    Text: Text, |bytes| Some(bytes.into()), |text| Value::Text(text.as_bytes().into());
    PathBuf: Path, |bytes| Some(OsStr::from_bytes(bytes).into()), |path| Value::Text(path.as_os_str().as_bytes().into());
}

fn number<T: std::str::FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// Whole seconds since 1970, which is all that tmux tells.
fn seconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(-1, |since| since.as_secs().try_into().unwrap_or(i64::MAX))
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
