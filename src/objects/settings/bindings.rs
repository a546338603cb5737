//! Key bindings.

use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;

use crate::base::error::{Error, Kind, Result};
use crate::base::key::Key;
use crate::base::text::{self, Text};
use crate::command::{Command, escape};
use crate::objects::server::Server;

/// One table of key bindings; see [`Server::bindings`].
#[derive(Debug, Clone)]
pub struct Bindings {
    server: Server,
    table: String,
}

/// What a key does; see [`Bindings::bind`]. A [`Command`] converts into one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    commands: Vec<Command>,
    repeat: bool,
    note: Option<OsString>,
}

/// One key binding, as tmux listed it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingInfo {
    /// tmux's name for the key. Keyboard keys parse as a [`Key`]; mouse events do not.
    pub key: Text,
    /// Whether it repeats without the prefix.
    pub repeat: bool,
    /// What it runs, in tmux's configuration language.
    pub command: Text,
}

impl Binding {
    /// Runs `command`.
    #[must_use]
    pub fn new(command: Command) -> Self {
        Self {
            commands: vec![command],
            repeat: false,
            note: None,
        }
    }

    /// Runs this command next, unless one before it failed.
    #[must_use]
    pub fn then(mut self, command: Command) -> Self {
        self.commands.push(command);
        self
    }

    /// Lets the key be pressed again without the prefix.
    #[must_use]
    pub fn repeat(self) -> Self {
        Self {
            repeat: true,
            ..self
        }
    }

    /// The description that tmux's key help shows.
    #[must_use]
    pub fn note(self, note: impl AsRef<OsStr>) -> Self {
        Self {
            note: Some(note.as_ref().into()),
            ..self
        }
    }
}

impl From<Command> for Binding {
    fn from(command: Command) -> Self {
        Self::new(command)
    }
}

impl Server {
    /// A table of key bindings: `prefix`, `root` for keys with no prefix, `copy-mode`, or your own.
    #[must_use]
    pub fn bindings(&self, table: &str) -> Bindings {
        Bindings {
            server: self.clone(),
            table: table.into(),
        }
    }
}

impl Bindings {
    fn command(&self, name: &str) -> Result<Command> {
        if self.table.is_empty()
            || !self
                .table
                .chars()
                .all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
        {
            return Err(Error::invalid(
                "key table",
                format!(
                    "{:?} is not made of letters, digits, `-`, `_` and `.`",
                    self.table
                ),
            ));
        }
        Ok(Command::new(name).args(["-T", &self.table]))
    }

    /// Binds a key, replacing what it did.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for a key or a command
    /// that tmux does not know.
    #[doc(alias = "bind-key")]
    pub fn bind(&self, key: Key, binding: impl Into<Binding>) -> Result<()> {
        let Binding {
            commands,
            repeat,
            note,
        } = binding.into();
        let command = self
            .command("bind-key")?
            .flag("-r", repeat)
            .opt("-N", note)
            .operand(key.name()?);
        self.server.tmux.require_parses(&commands)?;
        self.server
            .tmux
            .call()
            .then(command.arg(escape::script(&commands)?))
            .run()
    }

    /// Unbinds a key.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound) if it is not bound.
    #[doc(alias = "unbind-key")]
    pub fn unbind(&self, key: Key) -> Result<()> {
        let command = self.command("unbind-key")?.operand(key.name()?);
        // tmux lists some keys under another name, such as `C-i` as `Tab`, so compare the counts.
        let before = self.list()?.len();
        if before > 0 {
            self.server.tmux.call().then(command).run()?;
        }
        if self.list()?.len() < before {
            Ok(())
        } else {
            Err(Error::not_found(
                Kind::Binding,
                format_args!("{key} in table {}", self.table),
            ))
        }
    }

    /// Every binding in the table. A table that does not exist has none.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-keys")]
    pub fn list(&self) -> Result<Vec<BindingInfo>> {
        // All tables are read: 3.7 shows a list of one in the status line instead of printing it.
        let output = self
            .server
            .tmux
            .call()
            .then(Command::new("list-keys"))
            .output()?;
        let bindings = text::lines(&output).filter_map(|line| {
            let (flags, rest) = line.split_once_str("-T ")?;
            let (_, rest) = rest
                .split_once_str(" ")
                .filter(|(table, _)| *table == self.table.as_bytes())?;
            let (key, command) = rest.trim_ascii_start().split_once_str(" ")?;
            Some(BindingInfo {
                key: escape::unquote(key).into_owned().into(),
                repeat: flags.contains_str(" -r"),
                command: escape::undo_dollars(command.trim_ascii_start()).into(),
            })
        });
        Ok(bindings.collect())
    }
}
