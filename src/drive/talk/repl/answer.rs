//! Finding the answer in what a REPL has printed since Enter. Nothing here looks at a pane.
//!
//! A line editor first draws the input once more, and leaves its line. Most turn marked pastes off
//! then, and on again with the next prompt, which shows exactly where the answer is.

use bstr::ByteSlice;

use crate::base::escapes::{Part, Scanner};
use crate::base::plain::text_of;

const PASTES_ON: &[u8] = b"\x1b[?2004h";
const PASTES_OFF: &[u8] = b"\x1b[?2004l";

#[derive(Debug, PartialEq)]
pub(super) struct Answer {
    /// It ends in the next prompt, unless that `is_cut_off`.
    text: Vec<u8>,
    is_cut_off: bool,
    /// Whether a line editor that takes marked pastes has handed a line over.
    pub is_marked: bool,
}

impl Answer {
    /// `echoes` is whether the Enter itself shows.
    pub fn in_output(output: &[u8], echoes: bool) -> Self {
        // A program that the REPL runs may turn marked pastes on and off too, in that order.
        let off = output.find(PASTES_OFF);
        let off = off.filter(|&off| !output[..off].contains_str(PASTES_ON));
        let rest = match echoes {
            true => &output[end_of_echo(output, off.unwrap_or(0))..],
            false => output,
        };
        // zsh draws its prompt first.
        let has_the_prompt = |&on: &usize| !text_of(&rest[on..]).trim_ascii().is_empty();
        let on = off.and(rest.rfind(PASTES_ON)).filter(has_the_prompt);
        let cut = on.map(|on| text_of(&rest[..on]));
        let cut = cut.or_else(|| off.and_then(|_| before_zshs_padding(rest)));
        Self {
            is_cut_off: cut.is_some(),
            text: cut.unwrap_or_else(|| text_of(rest)),
            is_marked: off.is_some(),
        }
    }

    /// The answer alone. `start_of_prompt` tells where a prompt starts in its last line, all of
    /// which is the prompt if that gives `None`.
    pub fn without(mut self, start_of_prompt: impl FnOnce(&[u8]) -> Option<usize>) -> Vec<u8> {
        if !self.is_cut_off {
            let line = self.text.rfind_byte(b'\n').map_or(0, |end| end + 1);
            let kept = start_of_prompt(&self.text[line..]).unwrap_or(0);
            self.text.truncate(line + kept);
        }
        self.text
    }

    /// All that there is of an answer that has not ended.
    pub fn so_far(self) -> Vec<u8> {
        self.text
    }
}

/// Before each prompt zsh prints a sign and a row of spaces, and returns over those. That would
/// take an unfinished last line of the answer with it.
fn before_zshs_padding(output: &[u8]) -> Option<Vec<u8>> {
    let padded = text_of(&output[..output.rfind(" \r \r")?]);
    match padded.trim_end_with(|letter| letter == ' ') {
        [answer @ .., b'%' | b'#'] => Some(answer.into()),
        _ => None,
    }
}

/// The first place from `earliest` on at which the cursor is on a new line.
fn end_of_echo(output: &[u8], earliest: usize) -> usize {
    let (mut scanner, mut is_new_line) = (Scanner::default(), false);
    for (at, &byte) in output.iter().enumerate() {
        if is_new_line && at >= earliest {
            return at;
        }
        match (scanner.next(byte), byte) {
            (Part::Control, b'\n') => is_new_line = true,
            (Part::Text, _) => is_new_line = false,
            _ => {}
        }
    }
    output.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `<` and `>` in brackets stand for turning marked pastes off and on, and `^` for an escape.
    fn answer(output: &str, echoes: bool) -> String {
        let output = output.replace("[<]", "^[?2004l").replace("[>]", "^[?2004h");
        let answer = Answer::in_output(output.replace('^', "\x1b").as_bytes(), echoes);
        String::from_utf8(answer.without(|line| line.rfind("$ "))).unwrap()
    }

    #[test]
    fn each_kind_of_line_editor_leaves_the_answer_alone() {
        for (output, expected) in [
            ("\r\n2\r\n$ ", "2\n"),
            ("\r\n$ \r\n\r\nx$ $ ", "$ \n\nx$ "),
            ("\r\n... ", ""),
            ("^[1B^[2K^[1A\r\r\n^[33m2^[39m\r\n^[1G^[0J$ ^[3G", "2\n"),
            (
                "^M^[Ca,\r\n\rb\r\n[<]\r\r\n1|2\r\nx[>]~\r\nme$ ",
                "\n1|2\nx",
            ),
            (
                "^[J$ a\r\r\n^[J[<]2\r\n^[6n[>]$ \r\r\n\r\r\n \x08^[2A",
                "2\n",
            ),
            ("\x08\x08a\r\nb[<]\r\r\n2\r\n\r^[J$ ^[K[>]", "2\n"),
            ("\r\none\r\n[>]two\r\n[<]three\r\n$ ", "one\ntwo\nthree\n"),
            ("[<]\r\r\n5%^[7m%^[m    \r \r\r^[J$ [>]", "5%"),
            ("", ""),
        ] {
            assert_eq!(answer(output, true), expected, "{output:?}");
        }
        assert_eq!(answer("1\r\n2\r\n$ ", false), "1\n2\n");
    }
}
