//! The Rust types that an option can be read as and set from.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::base::key::Key;
use crate::base::text::Text;

/// A type that an option can be read as: `bool`, an integer, `String`, `PathBuf`, [`Key`], or
/// [`Text`] for any value. A `bool` is `on`, `yes`, `true` or `1`, or `off`, `no`, `false` or `0`,
/// in any letter case.
pub trait FromOption: Sized {
    /// Parses an option's value. Returns `None` if `text` is not a value of this type.
    fn from_option(text: Text) -> Option<Self>;
}

/// A value that an option can be set to: a `bool`, an integer, a path or any text.
pub trait ToOption {
    /// Returns the value as tmux takes it.
    fn to_option(&self) -> OsString;
}

impl FromOption for bool {
    fn from_option(text: Text) -> Option<Self> {
        match text.as_bytes().to_ascii_lowercase().as_slice() {
            b"on" | b"yes" | b"true" | b"1" => Some(true),
            b"off" | b"no" | b"false" | b"0" => Some(false),
            _ => None,
        }
    }
}

impl ToOption for bool {
    fn to_option(&self) -> OsString {
        if *self { "on" } else { "off" }.into()
    }
}

impl FromOption for Text {
    fn from_option(text: Text) -> Option<Self> {
        Some(text)
    }
}

impl FromOption for String {
    fn from_option(text: Text) -> Option<Self> {
        Self::from_utf8(text.into_bytes()).ok()
    }
}

impl FromOption for PathBuf {
    fn from_option(text: Text) -> Option<Self> {
        Some(Self::from(&text))
    }
}

impl FromOption for Key {
    fn from_option(text: Text) -> Option<Self> {
        text.to_str()?.parse().ok()
    }
}

impl<T: ToOption + ?Sized> ToOption for &T {
    fn to_option(&self) -> OsString {
        T::to_option(self)
    }
}

macro_rules! number_values {
    ($($number:ty),*) => {$(
        impl FromOption for $number {
            fn from_option(text: Text) -> Option<Self> {
                text.to_str()?.parse().ok()
            }
        }

        impl ToOption for $number {
            fn to_option(&self) -> OsString {
                self.to_string().into()
            }
        }
    )*};
}
number_values!(i32, i64, u32, u64, usize);

macro_rules! text_values {
    ($($text:ty),*) => {$(
        impl ToOption for $text {
            fn to_option(&self) -> OsString {
                self.into()
            }
        }
    )*};
}
text_values!(str, String, OsStr, OsString, Path, PathBuf, Text);
