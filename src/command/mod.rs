//! tmux commands as values: how they are escaped, sent, fenced and refused.

mod call;
mod daemon;
pub(crate) mod escape;
mod group;
mod refusal;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;

pub(crate) use call::Call;
pub(crate) use daemon::{Daemon, Observer, Tmux};

/// One tmux command, for [`Server::cmd`](crate::Server::cmd), hooks and key bindings.
///
/// Each argument reaches the command whole: a `;` never ends it. What the command then does with
/// an argument is up to tmux, which reads flags and expands `#{...}` in many of them.
///
/// It displays as a shell line, with typed text, buffer contents and environment values hidden.
///
/// ```
/// use tmuxkit::Command;
///
/// let command = Command::new("rename-window").args(["-t", "@1"]).arg("my logs");
/// assert_eq!(command.to_string(), "rename-window -t @1 'my logs'");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Command {
    /// The name, then the arguments. Never empty.
    words: Vec<Vec<u8>>,
}

impl Command {
    /// A command with no arguments yet.
    #[must_use]
    pub fn new(name: impl AsRef<OsStr>) -> Self {
        Self {
            words: Vec::with_capacity(8),
        }
        .arg(name)
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.words.push(arg.as_ref().as_bytes().into());
        self
    }

    /// Adds several arguments.
    #[must_use]
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub(crate) fn flag(self, flag: &str, on: bool) -> Self {
        if on { self.arg(flag) } else { self }
    }

    pub(crate) fn opt(self, flag: &str, value: Option<impl AsRef<OsStr>>) -> Self {
        value
            .into_iter()
            .fold(self, |command, value| command.arg(flag).arg(value))
    }

    /// Ends the flags and adds an argument, which may then start with `-`.
    pub(crate) fn operand(self, operand: impl AsRef<OsStr>) -> Self {
        self.arg("--").arg(operand)
    }

    /// Whether tmux would read the name as `full`: it also takes the alias and any unique prefix.
    fn is(&self, full: &str, alias: &str) -> bool {
        let name = &self.words[0];
        name == alias.as_bytes() || (name.len() > 3 && full.as_bytes().starts_with(name))
    }

    fn value_of(&self, flag: &str) -> Option<&[u8]> {
        self.words
            .windows(2)
            .find(|pair| pair[0] == flag.as_bytes())
            .map(|pair| pair[1].as_slice())
    }

    /// Whether it only reads or types: it starts nothing and changes no structure.
    fn is_passive(&self) -> bool {
        match self.words[0].as_slice() {
            b"display-message" | b"has-session" | b"capture-pane" | b"paste-buffer"
            | b"send-keys" => true,
            b"set-buffer" | b"load-buffer" => self
                .value_of("-b")
                .is_some_and(|name| name.starts_with(PREFIX.as_bytes())),
            name => name.starts_with(b"list-") || name.starts_with(b"show-"),
        }
    }

    /// Whether nothing can be printed before or after it in one invocation: tmux's client lends
    /// its stdout only once, and these take it for themselves or leave no daemon to print.
    fn ends_output(&self) -> bool {
        self.is("show-buffer", "showb")
            || (self.is("save-buffer", "saveb")
                && self.words.last().is_some_and(|path| path == b"-"))
            || self.is("kill-server", "kill-server")
    }

    fn sources_file(&self) -> bool {
        self.is("source-file", "source")
    }

    fn starts_daemon(&self) -> bool {
        self.is("new-session", "new") || self.is("start-server", "start")
    }
}

/// How the names of our own short-lived buffers and variables begin.
pub(crate) const PREFIX: &str = "tmuxkit_";

/// A name that no other call, in this process or another, will use.
pub(crate) fn unique() -> String {
    // Every `RandomState` has keys of its own.
    format!(
        "{PREFIX}{:012x}",
        RandomState::new().hash_one(std::process::id()) >> 16
    )
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 200;
        let private = [
            ("send-keys", "send"),
            ("set-buffer", "setb"),
            ("set-environment", "setenv"),
        ];
        let is_private =
            |command: &Self| private.iter().any(|(full, alias)| command.is(full, alias));
        // A hook, binding or `if-shell` may carry one of those inside it.
        let carries = |word: &str| {
            word.split([' ', '"', ';'])
                .any(|word| is_private(&Self::new(word)))
        };
        let (mut hiding, mut flags_over) = (is_private(self), false);
        let mut shown = vec![String::from_utf8_lossy(&self.words[0])];
        for pair in self.words.windows(2) {
            let (before, word) = (
                pair[0].as_slice(),
                String::from_utf8_lossy(&pair[1][..pair[1].len().min(LONGEST)]),
            );
            let is_flag = word.len() == 2 && word.starts_with('-');
            flags_over |= before == b"--";
            let harmless = !flags_over && (is_flag || before == b"-t" || before == b"-b");
            flags_over |= hiding && !harmless;
            hiding |= !harmless && self.value_of("-t") != Some(&pair[1]) && carries(&word);
            shown.push(match word.split_once('=') {
                _ if hiding && !harmless => "<hidden>".into(),
                Some((name, _)) if before == b"-e" || name.starts_with("-e") => {
                    format!("{name}=<hidden>").into()
                }
                _ if pair[1].len() > LONGEST => Cow::from(format!("{word}...")),
                _ => word,
            });
        }
        f.write_str(&shell_words::join(shown))
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Command({self})")
    }
}
