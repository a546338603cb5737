//! One tmux command, as its name and arguments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::table;
use crate::base::release::Since;

/// One tmux command, for [`Server::cmd`](crate::Server::cmd), hooks and key bindings.
///
/// Each argument reaches the command whole: a `;` never ends it. What the command then does with
/// an argument is up to tmux, which reads flags and expands `#{...}` in many of them.
///
/// It displays as a shell line, with typed text, buffer contents and environment values hidden.
/// That is for people to read. To give a command to another, use [`nested`](Self::nested), and to
/// write one to a file, use [`to_script`](Self::to_script).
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
    pub(super) words: Vec<Vec<u8>>,
    /// The positions of the words that no message may show.
    pub(super) secrets: Vec<usize>,
    /// Its place in the table of commands.
    pub(super) place: Option<usize>,
    /// Whether this crate wrote it, and so no alias of the user's may catch it.
    pub(super) is_ours: bool,
    /// Whether it tells a program who pressed the key. Only a script's `current_file` shows it that
    /// nobody did, so it is sent as a script.
    pub(crate) names_its_caller: bool,
    /// What tmux must have for a part of it that is parsed only when it runs.
    pub(crate) needs: Option<Since>,
}

impl Command {
    /// A command with no arguments yet.
    #[must_use]
    pub fn new(name: impl AsRef<OsStr>) -> Self {
        Self {
            words: Vec::with_capacity(8),
            secrets: Vec::new(),
            place: table::find(name.as_ref().as_bytes()),
            is_ours: false,
            names_its_caller: false,
            needs: None,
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

    /// A command that prints `format`, expanded for no target, as a line.
    pub(crate) fn print(format: impl AsRef<OsStr>) -> Self {
        // Unlike `display-message` this has no hook, and does not look for a target.
        Self::new("list-commands")
            .arg("-F")
            .arg(format)
            .arg("has")
            .unaliased()
    }

    /// Adds an argument that no message may show.
    pub(crate) fn secret(mut self, secret: impl AsRef<OsStr>) -> Self {
        self.secrets.push(self.words.len());
        self.arg(secret)
    }

    /// The same command, under a name that the user's `command-alias` does not catch.
    pub(crate) fn unaliased(self) -> Self {
        debug_assert!(self.place.is_some(), "{self} is not in the table");
        Self {
            is_ours: true,
            ..self
        }
    }

    /// Its words as tmux is given them.
    pub(super) fn written(&self) -> impl Iterator<Item = &[u8]> {
        [self.spelling()]
            .into_iter()
            .chain(self.words[1..].iter().map(Vec::as_slice))
    }

    /// How many bytes its words have.
    pub(super) fn length(&self) -> usize {
        self.words.iter().map(Vec::len).sum()
    }

    /// What it names with `-t`.
    pub(super) fn target(&self) -> Option<&OsStr> {
        self.value_of("-t").map(OsStr::from_bytes)
    }

    pub(super) fn has_flag(&self, flag: &str) -> bool {
        let mut flags = self.words.iter().take_while(|word| *word != b"--");
        flags.any(|word| word == flag.as_bytes())
    }

    /// Adds `flag` if it is `on`.
    pub(crate) fn flag(self, flag: &str, on: bool) -> Self {
        if on { self.arg(flag) } else { self }
    }

    /// Adds `flag` and its value, if there is one.
    pub(crate) fn opt(self, flag: &str, value: Option<impl AsRef<OsStr>>) -> Self {
        match value {
            Some(value) => self.arg(flag).arg(value),
            None => self,
        }
    }

    /// Ends the flags and adds an argument, which may then start with `-`.
    pub(crate) fn operand(self, operand: impl AsRef<OsStr>) -> Self {
        self.arg("--").arg(operand)
    }

    pub(super) fn name(&self) -> &[u8] {
        &self.words[0]
    }

    /// The argument after `flag`.
    pub(super) fn value_of(&self, flag: &str) -> Option<&[u8]> {
        self.words
            .windows(2)
            .find(|pair| pair[0] == flag.as_bytes())
            .map(|pair| pair[1].as_slice())
    }
}
