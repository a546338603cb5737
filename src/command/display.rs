//! Showing a command in a message, with the caller's private text hidden.

use std::borrow::Cow;
use std::fmt;

use bstr::ByteSlice;

use super::Command;

/// How many bytes of one argument are shown.
const LONGEST: usize = 200;

impl Command {
    /// Whether its arguments are typed text, a buffer's contents or an environment value.
    fn is_private(&self) -> bool {
        self.is("send-keys", "send")
            || self.is("set-buffer", "setb")
            || self.is("set-environment", "setenv")
    }
}

/// Whether `word` holds a private command, as the argument of a hook, a binding or `if-shell` may.
fn carries_private(word: &str) -> bool {
    word.split([' ', '"', ';'])
        .any(|name| Command::new(name).is_private())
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
            return "<hidden>".into();
        }
        if !harmless && self.target != Some(argument) && carries_private(&word) {
            self.hiding = true;
            return "<hidden>".into();
        }
        match word.split_once('=') {
            Some((name, _)) if before == b"-e" || name.starts_with("-e") => {
                format!("{name}=<hidden>").into()
            }
            _ if argument.len() > LONGEST => format!("{word}...").into(),
            _ => word,
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut censor = Censor {
            target: self.value_of("-t"),
            hiding: self.is_private(),
            flags_over: false,
        };
        let mut shown = vec![self.name().to_str_lossy()];
        for pair in self.words.windows(2) {
            shown.push(censor.show(&pair[0], &pair[1]));
        }
        f.write_str(&shell_words::join(shown))
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Command({self})")
    }
}
