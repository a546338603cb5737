//! Key bindings.

use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;

use crate::base::error::{Error, Kind, Result};
use crate::base::key::Key;
use crate::base::text::{self, Text};
use crate::command::{Command, Failure, Operate, escape, operate_through};
use crate::objects::server::Server;

/// One table of key bindings; see [`Server::bindings`].
#[derive(Debug, Clone)]
pub struct Bindings {
    server: Server,
    table: String,
}

/// What a key does; see [`Bindings::bind`]. A [`Command`] converts into one.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// use tmuxkit::{Binding, Command, Key};
///
/// let binding = Binding::new(Command::new("next-window"))
///     .then(Command::new("display-panes"))
///     .repeat()
///     .note("Go to the next window and number its panes");
/// server.bindings("mine").bind(Key::Tab, binding)?;
/// assert!(server.bindings("mine").list()?[0].repeat);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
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
    /// tmux's name for the key. It parses as a [`Key`], unless it is unprintable.
    pub key: Text,
    /// Whether the key can be pressed again without the prefix.
    pub repeat: bool,
    /// What the key runs, in tmux's configuration language.
    pub command: Text,
}

impl Binding {
    /// Describes a binding that runs `command`.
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
    pub fn repeat(mut self) -> Self {
        self.repeat = true;
        self
    }

    /// Sets the description that tmux's key help shows.
    #[must_use]
    pub fn note(mut self, note: impl AsRef<OsStr>) -> Self {
        self.note = Some(note.as_ref().into());
        self
    }
}

impl From<Command> for Binding {
    fn from(command: Command) -> Self {
        Self::new(command)
    }
}

operate_through!(Bindings, server);

impl Server {
    /// Returns a table of key bindings: `prefix`, `root` for keys with no prefix, `copy-mode`, or
    /// your own.
    #[must_use]
    pub fn bindings(&self, table: &str) -> Bindings {
        Bindings {
            server: self.clone(),
            table: table.into(),
        }
    }
}

impl Bindings {
    /// Builds a command that acts on this table.
    fn command(&self, name: &str) -> Result<Command> {
        let table = &self.table;
        let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        if table.is_empty() || !table.chars().all(is_allowed) {
            let reason = format!("{table:?} is not made of letters, digits, `-`, `_` and `.`");
            return Err(Error::invalid("key table", reason));
        }
        Ok(Command::new(name).args(["-T", table]))
    }

    /// Binds a key in this table, replacing any binding that the key had.
    ///
    /// Every key that tmux lists parses as a [`Key`], so `"MouseDown1Status".parse()?` can be bound
    /// too. To run a program, bind [`Command::program`] or [`Command::popup`].
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::{Command, Key};
    ///
    /// let root = server.bindings("root");
    /// root.bind(Key::F(5), Command::new("next-window"))?;
    /// assert!(root.list()?.iter().any(|bound| bound.key == "F5"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for a key or a command
    /// that tmux does not know.
    #[doc(alias = "bind-key")]
    pub fn bind(&self, key: Key, binding: impl Into<Binding>) -> Result<()> {
        self.operate(|this| {
            let binding = binding.into();
            let command = this.command("bind-key")?.flag("-r", binding.repeat);
            let command = command.opt("-N", binding.note).operand(key.name()?);
            let command = command.running(&binding.commands)?;
            // tmux reads the key and parses the script before it changes anything.
            match this.server.call().then(command).try_run() {
                Err(Failure::Other(Error::Tmux { message, .. })) => {
                    let is_key = message.starts_with("unknown key");
                    Err(Error::invalid(
                        if is_key { "key" } else { "command" },
                        message,
                    ))
                }
                bound => bound.map_err(Failure::into_error),
            }
        })
    }

    /// Removes a key's binding from this table. This reads the table before and after.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let prefix = server.bindings("prefix");
    /// prefix.unbind(tmuxkit::Key::Char('x'))?;
    /// assert!(prefix.list()?.iter().all(|bound| bound.key != "x"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound) if it is not bound.
    #[doc(alias = "unbind-key")]
    pub fn unbind(&self, key: Key) -> Result<()> {
        self.operate(|this| {
            let command = this.command("unbind-key")?.operand(key.name()?);
            // tmux lists some keys under another name, such as `C-i` as `Tab`, so compare the
            // counts.
            let before = this.list()?.len();
            if before > 0 {
                this.server.call().then(command).run()?;
            }
            if this.list()?.len() < before {
                return Ok(());
            }
            let binding = format!("{key} in table {}", this.table);
            Err(Error::not_found(Kind::Binding, binding))
        })
    }

    /// Lists every binding in the table. A table that does not exist has none.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let bindings = server.bindings("prefix").list()?;
    /// assert!(bindings.iter().any(|bound| bound.key == "c" && bound.command == "new-window"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-keys")]
    pub fn list(&self) -> Result<Vec<BindingInfo>> {
        // All tables are read: 3.7 shows a list of one in the status line instead of printing it.
        let list = Command::new("list-keys");
        let output = self.server.call().then(list).output()?;
        let bindings = text::lines(&output).filter_map(|line| parse_binding(line, &self.table));
        Ok(bindings.collect())
    }
}

/// Reads `bind-key [-r] -T table key command`. Returns `None` if the line is not for `table`.
fn parse_binding(line: &[u8], table: &str) -> Option<BindingInfo> {
    let (flags, rest) = line.split_once_str("-T ")?;
    let (listed_table, rest) = rest.split_once_str(" ")?;
    if listed_table != table.as_bytes() {
        return None;
    }
    let (key, command) = rest.trim_ascii_start().split_once_str(" ")?;
    Some(BindingInfo {
        key: escape::unquote(key).into_owned().into(),
        repeat: flags.contains_str(" -r"),
        command: escape::undo_dollars(command.trim_ascii_start()).into(),
    })
}
