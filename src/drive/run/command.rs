//! Keeping a command's status from ending a POSIX shell.
//!
//! Under `set -e` a shell ends if `.` or `eval` fails, as each does whenever the last command in it
//! has. Typed by hand, `test -f nope && echo yes` ends no shell. Testing the status of `.` would
//! turn `set -e` off for the whole command in most shells. So the command gets one more line, which
//! keeps its status in a variable and succeeds.

use std::collections::VecDeque;

use bstr::ByteSlice;

/// The blank line ends a last line that has a backslash at its end. What starts with `!` cannot
/// complete a pipeline, a loop or a function, so a command that lacks its end is still an error.
const KEEP_STATUS: &[u8] = b"\n\n! { ! _tmuxkit=$?; } 2>/dev/null";

/// `command`, followed by the line that keeps its status unless it would take that for its own.
pub(super) fn keeping_status(command: &[u8]) -> Vec<u8> {
    match takes_another_line(command) {
        true => command.into(),
        false => [command, KEEP_STATUS].concat(),
    }
}

/// Whether `text` ends in `&&` or `||`, or inside a here-document.
fn takes_another_line(mut text: &[u8]) -> bool {
    // The words that close the documents which the current line has opened.
    let mut documents = VecDeque::new();
    let (mut ends_in_an_operator, mut starts_a_word) = (false, true);
    while let Some(&byte) = text.first() {
        let length = match text {
            [b'#', ..] if starts_a_word => text.find_byte(b'\n').unwrap_or(text.len()),
            [b'\\', _, ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => 2,
            [b'\'', ..] => length_through(text, "'", false),
            [b'"', ..] => length_through(text, "\"", true),
            [b'(', b'(', ..] => length_through(text, "))", false),
            [b'<', b'<', b'<', ..] => 3,
            [b'<', b'<', rest @ ..] => {
                documents.extend(closing_word(rest));
                2
            }
            _ => 1,
        };
        let (token, rest) = text.split_at(length);
        let is_blank = byte.is_ascii_whitespace() || (byte == b'#' && starts_a_word);
        if !is_blank && token != b"\\\n" {
            ends_in_an_operator = matches!(token, b"&&" | b"||");
        }
        (text, starts_a_word) = (rest, b" \t\n;&|".contains(&byte));
        while byte == b'\n'
            && let Some(&word) = documents.front()
            && let Some(line) = text.lines_with_terminator().next()
        {
            text = &text[line.len()..];
            if line.trim_with(|letter| "\t\n".contains(letter)) == word {
                documents.pop_front();
            }
        }
    }
    ends_in_an_operator || !documents.is_empty()
}

/// The length of `text` up to and with the first `end` after its first byte.
fn length_through(text: &[u8], end: &str, has_escapes: bool) -> usize {
    let mut at = 1;
    while at < text.len() && !text[at..].starts_with_str(end) {
        at += 1 + usize::from(has_escapes && text[at] == b'\\');
    }
    text.len().min(at + end.len())
}

/// The word at the start of what follows a `<<`, without its quotes.
fn closing_word(rest: &[u8]) -> Option<&[u8]> {
    match rest.strip_prefix(b"-").unwrap_or(rest).trim_ascii_start() {
        [quote @ (b'\'' | b'"'), rest @ ..] => rest.split(|byte| byte == quote).next(),
        [b'\\', rest @ ..] | rest => rest.split(|byte| b" \t\n;&|<>()".contains(byte)).next(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_would_not_take_it_gets_another_line() {
        for (command, takes_one) in [
            ("", false),
            ("make &", false),
            ("make # then &&", false),
            ("make && echo '&&'", false),
            ("cat <<E >file\ncout << it's;\nE\n", false),
            ("cat <<-'THE END'\n\ttext\n\tTHE END", false),
            ("cat <<\\E <<F; cat <<<text\nE\nF", false),
            ("echo $((1<<x)) \"a \\\" << b\" '<<c' \\<\\<d", false),
            ("git commit -m \"$(cat <<'E'\nit's \"so\"\nE\n)\"", false),
            ("cat <<E\ntext", true),
            ("cat <<1", true),
            ("cat <<\"E\"\ntext\n E", true),
            ("E\ncat <<E", true),
            ("make &&\n", true),
            ("make || # or else", true),
            ("echo a#b && \\\n", true),
        ] {
            let found = takes_another_line(command.as_bytes());
            assert_eq!(found, takes_one, "{command:?}");
        }
    }
}
