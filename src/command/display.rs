//! Showing a command in a message, with the caller's private text hidden.

use std::borrow::Cow;
use std::fmt;

use bstr::ByteSlice;

use super::Command;
use super::table::Trait::Private;

/// How many bytes of one argument are shown.
const LONGEST: usize = 200;

const HIDDEN: &str = "<hidden>";

impl Command {
    /// Whether it has an argument that no message shows.
    pub(crate) fn hides_something(&self) -> bool {
        !self.secrets.is_empty() || self.to_string().contains(HIDDEN)
    }
}

/// Whether `word` holds a private command, as the argument of a hook, a binding or `if-shell` may.
fn carries_private(word: &str) -> bool {
    let words: Vec<&str> = word
        .split([' ', '"', '\'', ';'])
        .filter(|word| !word.is_empty())
        .collect();
    words.iter().any(|name| Command::new(name).has(Private))
        || words
            .windows(2)
            .any(|pair| variable_set_by(pair[0].as_bytes(), pair[1]).is_some())
}

/// If `word` gives an environment variable its value, all of it before the `=`. The flag `-e` may
/// be the word `before`, or the start of this one, and may come after other flags as in `-de`.
fn variable_set_by<'w>(before: &[u8], word: &'w str) -> Option<&'w str> {
    let (name, _) = word.split_once('=')?;
    let follows_flag = before.starts_with(b"-") && before.ends_with(b"e");
    let holds_flag = name.starts_with('-') && name.contains('e');
    (follows_flag || holds_flag).then_some(name)
}

/// Goes through a command's arguments in order, and decides how each is shown.
struct Censor<'a> {
    target: Option<&'a [u8]>,
    /// A private command has begun, so only its flags may be shown.
    hiding: bool,
    /// The flags have ended, so a word that looks like one is the caller's text.
    flags_over: bool,
}

impl Censor<'_> {
    fn show<'w>(&mut self, before: &[u8], argument: &'w [u8]) -> Cow<'w, str> {
        let word = argument[..argument.len().min(LONGEST)].to_str_lossy();
        if before == b"--" {
            self.flags_over = true;
        }
        let is_flag = word.len() == 2 && word.starts_with('-');
        let harmless = !self.flags_over && (is_flag || before == b"-t" || before == b"-b");
        if !harmless && self.hiding {
            self.flags_over = true;
            return HIDDEN.into();
        }
        if !harmless && self.target != Some(argument) && carries_private(&word) {
            self.hiding = true;
            return HIDDEN.into();
        }
        match variable_set_by(before, &word) {
            Some(name) => format!("{name}={HIDDEN}").into(),
            None if argument.len() > LONGEST => format!("{word}...").into(),
            None => word,
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut censor = Censor {
            target: self.value_of("-t"),
            hiding: self.has(Private),
            flags_over: false,
        };
        let mut shown = vec![self.name().to_str_lossy()];
        for (position, pair) in (1..).zip(self.words.windows(2)) {
            let word = censor.show(&pair[0], &pair[1]);
            // Typed calls mark their secrets. In a raw command the censor has to find them.
            let slipped = self.secrets.contains(&position) && !word.ends_with(HIDDEN);
            shown.push(if slipped { HIDDEN.into() } else { word });
        }
        f.write_str(&shell_words::join(shown))
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Command({self})")
    }
}
