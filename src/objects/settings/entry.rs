//! Reading the lines that `show-options` and `show-hooks` print.

use bstr::ByteSlice;

use crate::base::text::{self, Text};
use crate::command::escape;

/// One line: `name[index]* value`. The star marks an inherited value.
pub(super) struct Entry<'a> {
    pub name: String,
    pub index: Option<u32>,
    /// The value, still escaped. An empty array has none.
    pub value: Option<&'a [u8]>,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a [u8]) -> Self {
        let (name, value) = match line.split_once_str(" ") {
            Some((name, value)) => (name, Some(value)),
            None => (line, None),
        };
        let name = String::from_utf8_lossy(name);
        let name = name.trim_end_matches('*');
        let indexed = name.strip_suffix(']').and_then(|it| it.rsplit_once('['));
        Self {
            name: indexed.map_or(name, |(name, _)| name).into(),
            index: indexed.and_then(|(_, index)| index.parse().ok()),
            value,
        }
    }

    /// Returns the value without its quotes and escapes.
    pub fn text(&self) -> Option<Text> {
        let value = escape::unquote(self.value?);
        Some(value.into_owned().into())
    }
}

pub(super) fn entries(output: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    text::lines(output).map(Entry::parse)
}

/// Returns `name` without any `[index]`.
pub(super) fn without_index(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}
