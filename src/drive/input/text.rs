//! Finding what a terminal or its program would not take as it was meant.

use bstr::ByteSlice;

use super::mixed::Stroke;
use crate::base::error::{Error, Result};

const LINE_ENDS: &[u8] = b"\n\r\x04";

/// The most bytes of `text` that a terminal which collects lines has to hold at once.
pub(in crate::drive) fn longest_line(text: &[u8]) -> usize {
    let lines = text.split(|byte| LINE_ENDS.contains(byte));
    lines.map(<[u8]>::len).max().unwrap_or(0)
}

/// The same, for keys.
pub(super) fn longest_line_of(strokes: &[Stroke]) -> usize {
    let lines = strokes.split(|stroke| match stroke {
        Stroke::Key(key) => key.ends_line(),
        Stroke::Byte(byte) => LINE_ENDS.contains(byte),
    });
    let length = |stroke: &Stroke| match stroke {
        Stroke::Key(key) => key.length(),
        Stroke::Byte(_) => 1,
    };
    lines
        .map(|line| line.iter().map(length).sum())
        .max()
        .unwrap_or(0)
}

/// Whether `text` is a few keys that tmux sends as these very bytes, whatever the pane has asked
/// for.
pub(super) fn is_plain_keys(text: &[u8]) -> bool {
    /// tmux takes a step for each key, so a paste is quicker from about here.
    const MOST: usize = 100;
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~' | b'\r');
    (1..=MOST).contains(&text.len()) && text.iter().all(is_plain)
}

/// Refuses text that has the marker which ends a paste. What follows it would be taken as typed.
pub(in crate::drive) fn check_no_end_marker(text: &[u8]) -> Result<()> {
    // A control sequence has two ways to start, and its number may have zeros in front.
    let is_marker = |at: usize| {
        let before = text[..at].rfind_not_byteset("0").map_or(0, |last| last + 1);
        text[..before].ends_with(b"\x1b[") || text[..before].ends_with("\u{9b}".as_bytes())
    };
    if text.find_iter("201~").any(is_marker) {
        return Err(breaks_out("`ESC [201~`"));
    }
    Ok(())
}

/// Refuses text that has a key which a terminal turns into a signal. The terminal then also drops
/// its unread input, and with that the marker which started the paste.
pub(super) fn check_no_signal(text: &[u8]) -> Result<()> {
    match text.find_byteset(b"\x03\x1a\x1c") {
        Some(_) => Err(breaks_out("Ctrl-C, Ctrl-Z or Ctrl-\\")),
        None => Ok(()),
    }
}

fn breaks_out(what: &str) -> Error {
    let why = format!(
        "it has {what}, which would end the paste and leave the rest to be taken as typed; \
         `send_bytes` sends any bytes"
    );
    Error::invalid("text to paste", why)
}
