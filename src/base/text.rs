//! Text from tmux, which may hold any bytes.

use std::borrow::{Borrow, Cow};
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::str::FromStr;

use bstr::ByteSlice;

/// Bytes from tmux that are usually, but not always, UTF-8.
///
/// A `Text` compares with `str`, and can be passed back to any method that takes text. When it is
/// displayed, bytes that are not UTF-8 become `U+FFFD`.
///
/// ```
/// use tmuxkit::Text;
///
/// let output = Text::from("one\ntwo\n");
/// assert!(output.contains("two"));
/// assert_eq!(output.trim(), "one\ntwo");
/// assert_eq!(output.lines().collect::<Vec<_>>(), ["one", "two"]);
///
/// let latin1 = Text::from(b"caf\xe9".to_vec());
/// assert_eq!(latin1.to_str(), None);
/// assert_eq!(latin1.to_string(), "caf\u{fffd}");
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(Vec<u8>);

impl Text {
    /// Returns the exact bytes.
    #[must_use]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Converts the text into its exact bytes.
    #[must_use]
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Returns the text as a `str`, if it is UTF-8.
    #[must_use]
    pub fn to_str(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    /// Returns the number of bytes.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether the text has no bytes.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether `needle` occurs in the text, byte for byte.
    #[must_use]
    pub fn contains(&self, needle: impl AsRef<OsStr>) -> bool {
        self.0.contains_str(needle.as_ref().as_bytes())
    }

    /// Returns whether the text starts with `prefix`, byte for byte.
    #[must_use]
    pub fn starts_with(&self, prefix: impl AsRef<OsStr>) -> bool {
        self.0.starts_with(prefix.as_ref().as_bytes())
    }

    /// Returns whether the text ends with `suffix`, byte for byte.
    #[must_use]
    pub fn ends_with(&self, suffix: impl AsRef<OsStr>) -> bool {
        self.0.ends_with(suffix.as_ref().as_bytes())
    }

    /// Returns the text without ASCII white space, such as a last line feed, at either end.
    #[must_use]
    pub fn trim(&self) -> Self {
        self.0.trim_ascii().into()
    }

    /// Returns the lines without their line feeds. Bytes that are not UTF-8 become `U+FFFD`.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
        lines(&self.0).map(String::from_utf8_lossy)
    }
}

/// The lines of `bytes`, without their line feeds.
pub(crate) fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes
        .split_inclusive(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
}

/// The number that `text` spells in digits alone. `str::parse` would also take a sign.
pub(crate) fn digits<T: FromStr>(text: &[u8]) -> Option<T> {
    if !text.iter().all(u8::is_ascii_digit) {
        return None;
    }
    str::from_utf8(text).ok()?.parse().ok()
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(OsStr::from_bytes(&self.0), f)
    }
}

impl AsRef<OsStr> for Text {
    fn as_ref(&self) -> &OsStr {
        OsStr::from_bytes(&self.0)
    }
}

impl AsRef<Path> for Text {
    fn as_ref(&self) -> &Path {
        OsStr::from_bytes(&self.0).as_ref()
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A map whose keys are `Text` can be asked with bytes, as in `map.get("PATH".as_bytes())`.
impl Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

macro_rules! convert {
    ($($from:ty),*) => {$(
        impl From<$from> for Text {
            fn from(value: $from) -> Self {
                Self(value.into())
            }
        }
    )*};
}
convert!(Vec<u8>, &[u8], String, &str);

macro_rules! compare {
    ($($other:ty),*) => {$(
        impl PartialEq<$other> for Text {
            fn eq(&self, other: &$other) -> bool {
                self.0 == other.as_bytes()
            }
        }

        impl PartialEq<Text> for $other {
            fn eq(&self, other: &Text) -> bool {
                other == self
            }
        }
    )*};
}
compare!(str, &str, String);
