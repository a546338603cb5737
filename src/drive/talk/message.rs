//! Making a caller's text into what a program can take as one message.

use bstr::ByteSlice;

use crate::base::error::{Error, Result};
use crate::drive::input::check_no_end_marker;
use crate::host::Terminal;
use crate::transport::INPUT_LIMIT;

/// `text` with a line feed for each line end. A single line loses its own, which Enter stands for.
///
/// Any other control character but a tab is refused. A terminal or a line editor would take it for
/// a key. `what` names the text in an error, which tells nothing else of it.
pub(super) fn plain(what: &'static str, text: &[u8]) -> Result<Vec<u8>> {
    if text.len() > INPUT_LIMIT {
        return Err(Error::too_large(format!("the {what}"), INPUT_LIMIT));
    }
    let mut text = text.replace("\r\n", "\n").replace("\r", "\n");
    let is_a_key = |byte: &u8| byte.is_ascii_control() && !b"\t\n".contains(byte);
    if text.iter().any(is_a_key) || check_no_end_marker(&text).is_err() {
        let why = "it has a control character, which would be taken for a key; \
                   `send_bytes` sends any bytes";
        return Err(Error::invalid(what, why));
    }
    if text.find_byte(b'\n').is_some_and(|at| at + 1 == text.len()) {
        text.pop();
    }
    Ok(text)
}

/// Why a program would not take `text` as one message, if that can be told. `marks_pastes` is
/// whether it has asked for those to be marked.
pub(super) fn why_not_whole(
    text: &[u8],
    terminal: Terminal,
    marks_pastes: Option<bool>,
) -> Option<&'static str> {
    // A program that takes every byte as it comes can tell a line feed from Enter by itself.
    let is_an_editor = terminal.signals || terminal.maps_return;
    let takes_them_as_keys = !terminal.canonical && is_an_editor && marks_pastes == Some(false);
    if terminal.canonical && text.contains(&b'\n') {
        Some("it has several lines, and the program reads by lines; submit each by itself")
    } else if takes_them_as_keys && text.find_byteset(b"\n\t").is_some() {
        Some(
            "it has several lines or a tab, which the program's line editor would take for keys; \
             submit each line by itself, or use `Pane::repl`",
        )
    } else {
        None
    }
}

/// The pieces in which to paste `text`, each once the program has dealt with the one before.
///
/// A terminal hands a long text over in several reads, and Ink's input box keeps only the last of
/// those that come together. A program that has asked for marked pastes puts them together itself,
/// and gets one. Where tmux does not tell, only a terminal that is set as Node.js sets it gets
/// more.
pub(super) fn pieces(text: &[u8], terminal: Terminal, marks_pastes: Option<bool>) -> Vec<&[u8]> {
    /// Every system hands over this much, and its marks, at once.
    const PIECE: usize = 1000;
    let may_be_nodes = !terminal.signals && !terminal.garbles_output;
    let mut left = match marks_pastes.map_or(may_be_nodes, |marks| !marks) {
        true => text.len().div_ceil(PIECE),
        false => usize::from(!text.is_empty()),
    };
    let (mut pieces, mut rest) = (Vec::new(), text);
    // They are of one size, since a last character by itself could be taken for a key.
    while left > 0 {
        let least = rest.len() / left;
        let is_inside_a_character = |byte: &&u8| **byte & 0xc0 == 0x80;
        let more = rest[least..]
            .iter()
            .take(3)
            .take_while(is_inside_a_character);
        let (piece, after) = rest.split_at(least + more.count());
        pieces.push(piece);
        (rest, left) = (after, left - 1);
    }
    pieces
}

/// `line`, and the byte that ends one on a `terminal` that collects lines.
pub(super) fn ended(line: &[u8], terminal: Terminal) -> Vec<u8> {
    [line, if terminal.maps_return { b"\r" } else { b"\n" }].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Readers;

    #[test]
    fn line_ends_become_line_feeds_and_other_keys_are_refused() {
        for (text, expected) in [
            ("a\tb é", Some("a\tb é")),
            ("a\r\n", Some("a")),
            ("a\r\nb\rc\n", Some("a\nb\nc\n")),
            ("\n", Some("")),
            ("a\x15", None),
            ("a\x7f", None),
            ("\x1b[A", None),
            ("\u{9b}201~", None),
        ] {
            let plain = plain("message", text.as_bytes()).ok();
            assert_eq!(plain.as_deref(), expected.map(str::as_bytes), "{text:?}");
        }
    }

    #[test]
    fn a_long_text_is_cut_between_characters_unless_its_marks_hold_it_together() {
        let text = "日".repeat(700);
        for (modes, marks_pastes, lengths) in [
            ("-icanon -isig", None, &[702, 699, 699][..]),
            ("-icanon", Some(false), &[702, 699, 699]),
            ("-icanon -isig", Some(true), &[2100]),
            ("-icanon", None, &[2100]),
        ] {
            let terminal = Readers::of(modes, None, &[]).terminal.unwrap();
            let cut = pieces(text.as_bytes(), terminal, marks_pastes);
            assert_eq!(Vec::from_iter(cut.iter().map(|it| it.len())), lengths);
            assert_eq!(cut.concat(), text.as_bytes());
            assert!(pieces(b"", terminal, marks_pastes).is_empty());
        }
    }

    #[test]
    fn several_lines_are_refused_where_they_are_known_to_come_apart() {
        for (text, modes, marks_pastes, is_whole) in [
            ("a\tb", "", Some(false), true),
            ("a\nb", "", Some(true), false),
            ("a\nb", "-icanon -icrnl", Some(false), false),
            ("a\tb", "-icanon -icrnl", Some(false), false),
            ("a\nb", "-icanon -icrnl", Some(true), true),
            ("a\nb", "-icanon -icrnl", None, true),
            ("a\nb", "-icanon -icrnl -isig", Some(false), true),
        ] {
            let terminal = Readers::of(modes, None, &[]).terminal.unwrap();
            let why = why_not_whole(text.as_bytes(), terminal, marks_pastes);
            assert_eq!(why.is_none(), is_whole, "{text:?} {modes} {marks_pastes:?}");
        }
    }
}
