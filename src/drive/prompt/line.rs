//! What the text in front of the cursor looks like.

/// Whether prompts end in this: a usual sign, or a symbol such as an arrow.
fn is_sign(letter: char) -> bool {
    // These are the blocks of symbols, and the private ones in which fonts keep their icons. The
    // marks that combine with letters are elsewhere.
    let is_symbol = matches!(
        letter,
        '\u{a0}'..='\u{f7}'
            | '\u{2010}'..='\u{2bff}'
            | '\u{3000}'..='\u{3020}'
            | '\u{e000}'..='\u{f8ff}'
            | '\u{fe0f}'
            | '\u{ff01}'..='\u{ffee}'
            | '\u{1f000}'..='\u{1faff}'
            | '\u{f0000}'..
    );
    is_usual_sign(letter) || (is_symbol && !letter.is_alphanumeric())
}

fn is_usual_sign(letter: char) -> bool {
    "$#%>".contains(letter)
}

/// Whether `text` has such a sign with a space after it.
fn has_spaced(text: &str, sign: fn(char) -> bool) -> bool {
    let mut before_spaces = text.split(' ').rev().skip(1);
    before_spaces.any(|word| word.ends_with(sign))
}

/// Whether `text` holds what may be a prompt, with or without something typed at it.
pub(in crate::drive) fn holds_a_prompt(text: &str) -> bool {
    has_spaced(text, is_sign)
}

/// Whether `line` is a prompt with nothing typed at it. Most end in a sign and a space.
pub(in crate::drive) fn is_a_bare_prompt(line: &str) -> bool {
    let text = line.trim_end();
    let before_sign = text.trim_end_matches(is_sign);
    if !line.ends_with(' ') || before_sign == text {
        return false;
    }
    // `$ sort >` also ends in a sign. Nobody types a symbol there, and a prompt can have many.
    let follows_a_prompt = if text.ends_with(is_usual_sign) {
        holds_a_prompt(before_sign) || before_sign.starts_with(is_usual_sign)
    } else {
        has_spaced(before_sign, is_usual_sign)
    };
    let may_redirect = text.ends_with('>') && before_sign.ends_with(' ');
    !follows_a_prompt && !may_redirect && !asks_for_more(line)
}

/// Whether a sign comes before the one at the end of `line`. A prompt can have many symbols, but
/// the last may also have been typed.
pub(super) fn may_end_in_a_typed_sign(line: &str) -> bool {
    holds_a_prompt(line.trim_end().trim_end_matches(is_sign))
}

/// Whether `line` ends as a command does that goes on in the next, with or without a comment.
pub(super) fn is_unfinished(line: &str) -> bool {
    let ends_so = |text: &str| text.ends_with("&&") || text.ends_with(['|', '\\']);
    let before_comment = line.rsplit_once(" #").map(|(code, _)| code.trim_end());
    ends_so(line) || before_comment.is_some_and(ends_so)
}

/// Whether `line` starts with words and a `>` alone, which ask for the rest of a command.
pub(in crate::drive) fn asks_for_more(line: &str) -> bool {
    let is_in_words = |letter: char| letter.is_ascii_lowercase() || letter == ' ';
    line.split_once("> ")
        .is_some_and(|(words, _)| words.chars().all(is_in_words))
}

/// Whether `line` reads as a question, and not as a prompt with a `?` in it or typed at it.
pub(super) fn is_a_question(line: &str) -> bool {
    let text = line.trim_end_matches([' ', '>', ':']);
    let asks = text.ends_with('?') || text.to_ascii_lowercase().contains("y/n");
    // The second is how fish asks when its `read` is given no words.
    (asks && !holds_a_prompt(text)) || line.starts_with("read> ")
}

/// Whether `line` asks for a password or the like, where even a harmless line counts as a try.
pub(super) fn asks_for_a_secret(line: &str) -> bool {
    let text = line.trim_end().to_ascii_lowercase();
    let has_word = |word: &str| text.contains(word);
    text.ends_with(':')
        && ["pass", "pin", "code", "token", "login"]
            .into_iter()
            .any(has_word)
}

/// Whether `line` ends as a progress meter does.
pub(super) fn is_a_percentage(line: &str) -> bool {
    let Some(before) = line.trim_end().strip_suffix('%') else {
        return false;
    };
    let number = before.rsplit([' ', '[', '(']).next().unwrap_or_default();
    number.parse::<f32>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_for_a_secret_is_told_from_a_prompt() {
        for line in ["Password: ", "me@box's password:", "Enter PIN for key: "] {
            assert!(asks_for_a_secret(line), "{line}");
        }
        for line in ["~/code $ ", "box:~/passwords# ", ""] {
            assert!(!asks_for_a_secret(line), "{line}");
        }
    }

    #[test]
    fn a_progress_meter_is_told_from_a_prompt() {
        for line in ["Fetching 42%", "[99.5% ", "100%"] {
            assert!(is_a_percentage(line), "{line}");
        }
        for line in ["box% ", "box2% ", "% "] {
            assert!(!is_a_percentage(line), "{line}");
        }
    }

    #[test]
    fn a_bare_prompt_ends_in_its_only_sign_and_a_space() {
        for line in [
            "$ ",
            "root@box:/# ",
            "box% ",
            "box ~ % ",
            "me@box ~> ",
            "❯ ",
            "~/café → ",
            "➜  dir git:(main) ✗ ",
            "~/cafe\u{301} $ ",
            "ที่นี่ $ ",
        ] {
            assert!(is_a_bare_prompt(line), "{line:?}");
        }
        for line in [
            "",
            "$",
            "$ ls ",
            "> ",
            "quote> ",
            "for then> ",
            "Name? ",
            "café ",
            "cafe\u{301} ",
            "$ sort > ",
            "❯ echo 5% ",
            "$echo 5% ",
            "~/dir sort > ",
        ] {
            assert!(!is_a_bare_prompt(line), "{line:?}");
        }
    }

    #[test]
    fn a_question_is_told_from_a_prompt_with_a_question_mark() {
        for line in ["install? > ", "Name? ", "Go on [Y/n]: ", "read> "] {
            assert!(is_a_question(line), "{line:?}");
        }
        for line in ["main? $ ", "$ ls a?", "$ echo y/n", "> ", ""] {
            assert!(!is_a_question(line), "{line:?}");
        }
    }
}
