//! Keeping a command's status from ending a POSIX shell.
//!
//! Under `set -e` a shell ends if `.` or `eval` fails, as each does whenever the last command in it
//! has. Typed by hand, `test -f nope && echo yes` ends no shell. Testing the status of `.` would
//! turn `set -e` off for the whole command in most shells. So the command gets one more line, which
//! keeps its status in a variable and succeeds.

use bstr::ByteSlice;

/// The blank line ends a last line that has a backslash at its end.
const KEEP_STATUS: &[u8] = b"\n\n{ _tmuxkit=$?; } 2>/dev/null";

/// `command`, followed by the line that keeps its status unless it would take that for its own.
pub(super) fn keeping_status(command: &[u8]) -> Vec<u8> {
    let ends_in = |end: &str| command.trim_ascii_end().ends_with_str(end);
    match ["|", "&&", "()"].into_iter().any(ends_in) || may_leave_a_document_open(command) {
        true => command.into(),
        false => [command, KEEP_STATUS].concat(),
    }
}

/// Whether `command` has a `<<WORD`, and no later line that is just that word.
fn may_leave_a_document_open(command: &[u8]) -> bool {
    let mut open = std::collections::HashSet::new();
    for line in command.lines() {
        open.remove(line.trim_start_with(|letter| letter == '\t'));
        open.extend(line.split_str("<<").skip(1).filter_map(closing_word));
    }
    !open.is_empty()
}

/// The word at the start of what follows a `<<`. There is none in `<<<text`, or in `1 << 4`.
fn closing_word(rest: &[u8]) -> Option<&[u8]> {
    let rest = rest.strip_prefix(b"-").unwrap_or(rest).trim_ascii_start();
    let word = match rest {
        [quote @ (b'\'' | b'"'), rest @ ..] => rest.split(|byte| byte == quote).next()?,
        [b'0'..=b'9', ..] => return None,
        [b'\\', rest @ ..] | rest => rest.split(|byte| b" \t;&|<>()".contains(byte)).next()?,
    };
    Some(word).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_command_is_followed_by_anything() {
        for (command, is_finished) in [
            ("", true),
            ("make &", true),
            ("cat <<E >file\ntext\nE\n", true),
            ("cat <<-'THE END'\n\ttext\n\tTHE END", true),
            ("cat <<\\E; cat <<<text\nE", true),
            ("echo $((1 << 4))", true),
            ("cat <<E\ntext", false),
            ("cat <<\"E\"\ntext\n E", false),
            ("E\ncat <<E", false),
            ("make &&\n", false),
            ("make |", false),
            ("f()", false),
        ] {
            let is_followed = keeping_status(command.as_bytes()) != command.as_bytes();
            assert_eq!(is_followed, is_finished, "{command:?}");
        }
    }
}
