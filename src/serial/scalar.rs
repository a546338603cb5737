//! The forms of single values: a field's value, text, ids, keys, exits, layouts and tokens.

use std::borrow::Cow;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::key::Key;
use crate::base::text::Text;
use crate::drive::Exit;
use crate::objects::token::{Resumable, Token};
use crate::objects::window::{Layout, NamedLayout};
use crate::record::column::Value;

/// A field's value. Text that is not UTF-8 is `{"bytes": [...]}`.
#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a boolean, an integer, a string, or {\"bytes\": [...]}"
)]
pub(super) enum Scalar {
    Flag(bool),
    Number(i64),
    Text(String),
    Bytes { bytes: Vec<u8> },
    Missing,
}

impl From<&Value<'_>> for Scalar {
    fn from(value: &Value<'_>) -> Self {
        match value {
            Value::Missing => Self::Missing,
            Value::Flag(flag) => Self::Flag(*flag),
            Value::Number(number) => Self::Number(*number),
            Value::Text(bytes) => match str::from_utf8(bytes) {
                Ok(text) => Self::Text(text.into()),
                Err(_) => Self::Bytes {
                    bytes: bytes.to_vec(),
                },
            },
        }
    }
}

impl Scalar {
    /// The bytes of either form of text.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Bytes { bytes } => Some(bytes),
            _ => None,
        }
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = Value::Text(Cow::Borrowed(self.as_bytes()));
        Scalar::from(&value).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?
            .into_bytes()
            .map(Self::from)
            .ok_or_else(|| de::Error::custom("expected text"))
    }
}

/// Each of these is the string that it displays as.
macro_rules! as_strings {
    ($($type:ident $(<$parameter:ident: $bound:ident>)?),*) => {$(
        impl<$($parameter: $bound)?> Serialize for $type<$($parameter)?> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de, $($parameter: $bound)?> Deserialize<'de> for $type<$($parameter)?> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}
as_strings!(SessionId, WindowId, PaneId, Key, Exit, Layout, NamedLayout);
as_strings!(Token<T: Resumable>);
