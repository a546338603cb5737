//! Every way in which text is made to stay text on its way into tmux, and on its way out.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

use super::Command;
use crate::base::error::{Error, Result};

/// An argument for tmux's command line, where a final `;` would end the command.
pub(super) fn argument(word: &[u8]) -> Vec<u8> {
    match word.strip_suffix(b";") {
        Some(rest) => [rest, b"\\;"].concat(),
        None => word.into(),
    }
}

/// Commands as one line for tmux's own parser, to run in order until one fails.
pub(crate) fn script<'a>(commands: impl IntoIterator<Item = &'a Command>) -> Result<String> {
    join(commands, push_quoted)
}

/// As [`script`], for a line that goes straight to the parser, whose time grows with each
/// character.
pub(super) fn compact_script<'a>(
    commands: impl IntoIterator<Item = &'a Command>,
) -> Result<String> {
    join(commands, push_compact)
}

/// One command as an argument of another. A NUL byte stays one, so the other is refused for it.
pub(super) fn nested_script(command: &Command) -> String {
    let mut line = String::new();
    push_words(&mut line, command.written(), push_quoted);
    if check(command).is_err() {
        line.push('\0');
    }
    line
}

/// One command for a file that people read, and that may outlast our spellings.
pub(super) fn line_of_a_file(command: &Command) -> String {
    let mut line = String::new();
    let words = command.words.iter().map(Vec::as_slice);
    push_words(&mut line, words, push_compact);
    line
}

fn join<'a>(
    commands: impl IntoIterator<Item = &'a Command>,
    push: fn(&mut String, &[u8]),
) -> Result<String> {
    let mut line = String::new();
    for command in commands {
        check(command)?;
        if !line.is_empty() {
            line.push_str(" ; ");
        }
        push_words(&mut line, command.written(), push);
    }
    Ok(line)
}

fn push_words<'a>(
    line: &mut String,
    words: impl Iterator<Item = &'a [u8]>,
    push: fn(&mut String, &[u8]),
) {
    for (index, word) in words.enumerate() {
        if index > 0 {
            line.push(' ');
        }
        push(line, word);
    }
}

/// Adds `word` with no more quoting than the parser needs.
fn push_compact(line: &mut String, word: &[u8]) {
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./:@".contains(byte);
    let is_quotable = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\'' | b'\\');
    if !word.is_empty() && word.iter().all(is_bare) {
        line.push_str(&word.to_str_lossy());
    } else if word.iter().all(is_quotable) {
        line.extend(["'", &word.to_str_lossy(), "'"]);
    } else {
        push_quoted(line, word);
    }
}

/// Adds `word` in double quotes, with each byte that could mean something in octal. That includes
/// `%` and `#`, so that no template or format finds them in the line.
fn push_quoted(line: &mut String, word: &[u8]) {
    const HARMLESS: &[u8] = b" -_./:,=+@<>|(){}[]*?!&^";
    line.push('"');
    for &byte in word {
        if byte.is_ascii_alphanumeric() || HARMLESS.contains(&byte) {
            line.push(byte.into());
        } else if byte == 0 {
            // tmux would end the word at `\000`, and it refuses this.
            line.push_str(r"\400");
        } else {
            let digits = [byte >> 6, byte >> 3 & 7, byte & 7];
            line.push('\\');
            line.extend(digits.map(|digit| char::from(b'0' + digit)));
        }
    }
    line.push('"');
}

/// Refuses a command that no escaping could get into tmux.
pub(super) fn check(command: &Command) -> Result<()> {
    if command.words.iter().any(|word| word.contains(&0)) {
        return Err(Error::invalid(
            "argument",
            "it holds a NUL byte, which tmux cannot take",
        ));
    }
    Ok(())
}

/// Text for an argument in which tmux expands formats. It leaves a run of `#` before `[` alone.
pub(crate) fn literal(text: impl AsRef<OsStr>) -> OsString {
    let mut runs = text
        .as_ref()
        .as_bytes()
        .chunk_by(|a, b| (*a == b'#') == (*b == b'#'))
        .peekable();
    let mut escaped = Vec::new();
    while let Some(run) = runs.next() {
        escaped.extend_from_slice(run);
        if run[0] == b'#' && runs.peek().is_none_or(|next| next[0] != b'[') {
            escaped.extend_from_slice(run);
        }
    }
    OsString::from_vec(escaped)
}

/// As [`literal`], for an argument that goes through `strftime` first.
pub(crate) fn timeless(text: impl AsRef<OsStr>) -> Result<OsString> {
    // tmux gives `strftime` 8,192 bytes, and drops the whole text if that is too few.
    const LIMIT: usize = 8000;
    let escaped = prefixed(literal(text).as_bytes(), b"%", b'%');
    if escaped.len() > LIMIT {
        return Err(Error::too_large("the text", LIMIT));
    }
    Ok(OsString::from_vec(escaped))
}

/// Text for the status line, a menu or a title, where tmux reads `#[` as a style and `##` as `#`.
pub(crate) fn drawn(text: impl AsRef<OsStr>) -> OsString {
    OsString::from_vec(prefixed(text.as_ref().as_bytes(), b"#", b'#'))
}

/// Text as an operand inside `#{...}`, or `None` if it cannot be written there.
pub(crate) fn operand(text: &[u8]) -> Option<Vec<u8>> {
    (!text.contains(&0) && !text.contains_str("#[")).then(|| prefixed(text, b"#,}", b'#'))
}

/// A format that can stand inside `#{...}` without ending it, or `None` if it leaves a `#{` or a
/// `#(` open.
pub(super) fn nested(mut format: &[u8]) -> Option<Vec<u8>> {
    let mut escaped = Vec::with_capacity(format.len());
    let mut depth = 0_usize;
    loop {
        let (written, length): (&[u8], _) = match format {
            [] => return (depth == 0).then_some(escaped),
            [b'#', b'(', rest @ ..] if !rest.contains(&b')') => return None,
            [b'#', b'{', ..] => {
                depth += 1;
                (&format[..2], 2)
            }
            [b'#', b'#' | b',' | b'}' | b':', ..] => (&format[..2], 2),
            [b'#'] => (b"##", 1),
            [b'}', ..] if depth == 0 => (b"#}", 1),
            [byte, ..] => {
                depth -= usize::from(*byte == b'}');
                (&format[..1], 1)
            }
        };
        escaped.extend_from_slice(written);
        format = &format[length..];
    }
}

/// Text that `glob` and `fnmatch` take as it stands.
pub(crate) fn pattern(text: &[u8]) -> Vec<u8> {
    prefixed(text, b"\\*?[", b'\\')
}

/// Text as a column of a row, which [`unescape`] reads back.
pub(super) fn column(text: &[u8]) -> Vec<u8> {
    prefixed(text, b"\\|<$", b'\\')
}

/// A word for a shell.
pub(crate) fn shell(word: impl AsRef<OsStr>) -> Result<String> {
    let word = word.as_ref();
    let text = word
        .to_str()
        .ok_or_else(|| Error::invalid("path", format!("{word:?} is not UTF-8")))?;
    Ok(shell_words::quote(text).into())
}

/// `text` with `prefix` before each of its `special` bytes.
fn prefixed(text: &[u8], special: &[u8], prefix: u8) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for &byte in text {
        if special.contains(&byte) {
            escaped.push(prefix);
        }
        escaped.push(byte);
    }
    escaped
}

/// Undoes the backslashes of `#{q:...}`, `show-options` and `show-environment -s`, and those that
/// 3.4 and 3.5a add to everything they print.
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let text = undo_dollars(text);
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text.as_slice();
    while let Some((byte, after)) = unescape_one(rest) {
        plain.push(byte);
        rest = after;
    }
    plain.into()
}

/// The byte that the start of `text` stands for, and what follows.
fn unescape_one(text: &[u8]) -> Option<(u8, &[u8])> {
    Some(match text {
        [] => return None,
        [
            b'\\',
            high @ b'0'..=b'3',
            middle @ b'0'..=b'7',
            low @ b'0'..=b'7',
            rest @ ..,
        ] => (
            (high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'),
            rest,
        ),
        [b'\\', letter, rest @ ..] => (named_by(*letter), rest),
        [byte, rest @ ..] => (*byte, rest),
    })
}

/// The byte that a backslash and `letter` stand for, as in C.
fn named_by(letter: u8) -> u8 {
    match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        itself => itself,
    }
}

/// 3.4 prints a backslash before `$name`. In escaped text that `$` has an odd number of
/// backslashes before it already, so an even number gives the extra one away.
pub(crate) fn undo_dollars(text: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len());
    let mut backslashes = 0;
    for (at, &byte) in text.iter().enumerate() {
        if backslashes > 0 && backslashes % 2 == 0 && starts_variable(&text[at..]) {
            kept.pop();
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
        kept.push(byte);
    }
    kept
}

/// Whether `text` starts with what tmux would take for a variable.
pub(crate) fn starts_variable(text: &[u8]) -> bool {
    matches!(text, [b'$', next, ..] if next.is_ascii_alphabetic() || b"_{".contains(next))
}

/// The text before the first `end` that has no backslash, and the text after it.
pub(crate) fn until(text: &[u8], end: u8) -> Option<(&[u8], &[u8])> {
    let mut at = 0;
    while *text.get(at)? != end {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some((&text[..at], &text[at + 1..]))
}

/// A word as `show-options` and `list-keys` print it: escaped, and perhaps quoted.
pub(crate) fn unquote(word: &[u8]) -> Cow<'_, [u8]> {
    match word {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => unescape(inner),
        _ => unescape(word),
    }
}

#[cfg(test)]
#[path = "../../tests/inside/escape.rs"]
mod tests;
