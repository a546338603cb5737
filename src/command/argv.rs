//! One tmux command, as its name and arguments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::format::Format;
use super::{PREFIX, escape};
use crate::base::error::Result;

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
    pub(super) words: Vec<Vec<u8>>,
    /// The positions of the words that no message may show.
    pub(super) secrets: Vec<usize>,
    unaliased: bool,
}

impl Command {
    /// A command with no arguments yet.
    #[must_use]
    pub fn new(name: impl AsRef<OsStr>) -> Self {
        Self {
            words: Vec::with_capacity(8),
            secrets: Vec::new(),
            unaliased: false,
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

    /// A command that runs `commands` only if `condition` surely holds, for `target`, when its turn
    /// comes.
    pub(crate) fn when(target: Option<&str>, condition: Format, commands: &[Self]) -> Result<Self> {
        let commands: Vec<_> = commands.iter().cloned().map(Self::unaliased).collect();
        Ok(Self::new("if-shell")
            .arg("-F")
            .opt("-t", target)
            .arg(condition.surely())
            .arg(escape::script(&commands)?)
            .unaliased())
    }

    /// Adds an argument that no message may show.
    pub(crate) fn secret(mut self, secret: impl AsRef<OsStr>) -> Self {
        self.secrets.push(self.words.len());
        self.arg(secret)
    }

    /// The same command, under a name that the user's `command-alias` does not catch.
    ///
    /// An alias applies only to a name written exactly, and tmux also takes the start of a name. So
    /// the last letter is marked to be left off when the command is written for tmux.
    pub(crate) fn unaliased(self) -> Self {
        Self {
            unaliased: true,
            ..self
        }
    }

    /// Its words as tmux is given them.
    pub(super) fn written(&self) -> impl Iterator<Item = &[u8]> {
        let name = self.name();
        let name = &name[..name.len().saturating_sub(self.unaliased.into())];
        [name]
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

    fn has_flag(&self, flag: &str) -> bool {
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

    /// Whether tmux would read the name as `full`: it also takes the alias and any unique prefix.
    pub(super) fn is(&self, full: &str, alias: &str) -> bool {
        let name = self.name();
        name == alias.as_bytes() || (name.len() > 3 && full.as_bytes().starts_with(name))
    }

    /// The argument after `flag`.
    pub(super) fn value_of(&self, flag: &str) -> Option<&[u8]> {
        self.words
            .windows(2)
            .find(|pair| pair[0] == flag.as_bytes())
            .map(|pair| pair[1].as_slice())
    }

    pub(super) fn only_reads(&self) -> bool {
        match self.name() {
            b"display-message" => self.has_flag("-p"),
            b"has-session" | b"capture-pane" => true,
            b"set-window-option" => self.has_flag("-gu"),
            name => name.starts_with(b"list-") || name.starts_with(b"show-"),
        }
    }

    /// Whether it only reads or types: it starts nothing and changes no structure.
    pub(super) fn is_passive(&self) -> bool {
        match self.name() {
            b"display-message" | b"has-session" | b"capture-pane" | b"paste-buffer" => true,
            // An action in copy mode can leave the mode, or make a buffer.
            b"send-keys" => !self.has_flag("-X"),
            b"set-buffer" | b"load-buffer" => self
                .value_of("-b")
                .is_some_and(|name| name.starts_with(PREFIX.as_bytes())),
            name => name.starts_with(b"list-") || name.starts_with(b"show-"),
        }
    }

    /// Whether it is the same from a client that has run other commands. It does not block, start
    /// or end anything, and reads nothing of the client's directory, environment or default target.
    pub(super) fn suits_any_client(&self) -> bool {
        match self.name() {
            b"display-message" => self.target().is_some(),
            b"load-buffer" => self.words.last().is_some_and(|path| path == b"-"),
            b"set-buffer" | b"delete-buffer" | b"set-option" | b"set-environment" => true,
            b"rename-session" | b"rename-window" | b"select-pane" | b"select-window" => true,
            b"clear-history" => true,
            _ => self.is_passive(),
        }
    }

    /// Whether nothing can be printed before or after it in one invocation: tmux's client lends
    /// its stdout only once, and these take it for themselves or leave no daemon to print.
    pub(super) fn ends_output(&self) -> bool {
        self.is("show-buffer", "showb")
            || (self.is("save-buffer", "saveb")
                && self.words.last().is_some_and(|path| path == b"-"))
            || self.is("kill-server", "kill-server")
    }

    /// Whether it runs a file, a shell command or other commands. Those can fail without stopping
    /// the commands after it, so only tmux's complaint or status tells.
    pub(super) fn runs_others(&self) -> bool {
        self.sources_file()
            || self.runs_shell()
            || (self.is("if-shell", "if") && !self.has_flag("-F"))
            || (self.is("set-hook", "set-hook") && self.has_flag("-R"))
    }

    /// Whether its outcome is the client's exit status alone.
    pub(super) fn answers_by_status(&self) -> bool {
        self.runs_shell() || self.is("display-popup", "popup")
    }

    fn runs_shell(&self) -> bool {
        self.is("run-shell", "run")
    }

    pub(super) fn sources_file(&self) -> bool {
        self.is("source-file", "source")
    }

    pub(super) fn starts_daemon(&self) -> bool {
        self.is("new-session", "new") || self.is("start-server", "start")
    }
}
