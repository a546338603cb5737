//! Attached clients.

mod clipboard;
mod dialog;
mod menu;
mod popup;
mod prompt;
mod switch;

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use crate::base::error::{Error, Kind, Result};
use crate::base::release::Since;
use crate::base::text::{Text, digits};
use crate::command::format::{self, Format, any_client, any_session, plain, variable};
use crate::command::{Call, Column, Command, Daemon, Operate, escape, operate_through, refuse_if};
use crate::objects::pane::Pane;
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::objects::window::Window;
use crate::record::column::{FieldDef, FieldType, Shape, Value};
use crate::record::declare::record;
use crate::record::filter::IntoValue;
use crate::record::table::{Described, HasId};
use crate::transport::control;
pub use popup::{Border, Popup};

/// A terminal, or a control program, attached to a session. Get one from [`Server::clients`].
///
/// tmux names a client after its terminal, which a later client may reuse, so each call checks that
/// the name still belongs to the same process. That takes no invocation of its own, except before
/// tmux 3.4 on a machine with no `/proc`.
///
/// ```
#[doc = crate::objects::example::with_a_client!()]
/// // Somebody has run `tmux attach`.
/// let client = server.clients()?.into_one()?.client;
/// assert_eq!(client.info()?.session, work.session);
/// client.refresh()?;
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Client {
    daemon: Daemon,
    pid: u32,
    name: Text,
}

record! {
    /// One attached client, as tmux described it when it was read.
    ClientInfo {
        /// The client itself. Filters compare its name.
        client: Client = "client_name",
        /// The session that the client is attached to.
        session: Session = "session_id",
        /// The window that the client shows.
        window: Window = "window_id",
        /// That window's active pane.
        pane: Pane = "pane_id",
        /// The type of the client's terminal, as in `$TERM`.
        term: Text = "client_termname",
        /// The client's width in cells.
        width: Option<u32> = "client_width",
        /// The client's height in cells. A control client has none.
        height: Option<u32> = "client_height",
        /// Whether the client may only look, and not type.
        read_only: bool = "client_readonly",
        /// Whether the client is a program in control mode and not a person's terminal.
        control: bool = "client_control_mode",
        /// When the client connected.
        created: SystemTime = "client_created",
        /// When a key was last pressed in the client.
        activity: SystemTime = "client_activity",
        /// The client's terminal, if it has one.
        tty: Option<PathBuf> = "client_tty",
        /// The table in which its next key is looked up, such as `root` or `prefix`.
        key_table: Text = "client_key_table",
    }
}

impl ClientInfo {
    /// Returns whether the client is one that this crate attached to watch the server, from any
    /// process, and not a person's.
    #[must_use]
    pub fn is_watcher(&self) -> bool {
        self.control && self.term == control::TERM
    }
}

operate_through!(Client, daemon);

impl Client {
    /// Returns tmux's name for the client: its terminal's path, or `client-PID`.
    #[must_use]
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// Returns the client's process id.
    #[must_use]
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Returns the server that the client is attached to.
    #[must_use]
    pub fn server(&self) -> Server {
        Server::of(&self.daemon)
    }

    /// Returns the same client, with another [`timeout`](crate::ServerBuilder::timeout) for its
    /// calls. Handles that come from it have that too.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// use std::time::Duration;
    ///
    /// client.with_timeout(Duration::from_secs(60)).refresh_status()?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.under(self.limits().with_timeout(timeout))
    }

    /// Reads the client's record as it is now.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn info(&self) -> Result<ClientInfo> {
        let clients: Vec<ClientInfo> = self.daemon.call().list(Command::new("list-clients"))?;
        clients
            .into_iter()
            .find(|row| row.client == *self)
            .ok_or_else(|| self.gone())
    }

    /// Expands a tmux format for the client, with its session and that session's active pane.
    ///
    /// This reaches the variables that the record leaves out. A `%` stays a `%`, and is not read as
    /// part of a time.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// assert_eq!(client.format("#{client_width} columns in #S")?, "80 columns in work");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for an unclosed `#{`.
    /// An unknown variable is no error: tmux expands it to nothing.
    #[doc(alias = "display-message")]
    pub fn format(&self, format: impl AsRef<OsStr>) -> Result<Text> {
        const TAG: &str = "<ClientFormat>";
        let value = format::column_of(format.as_ref())?;
        let row = plain(TAG).followed_by(value).followed_by("|");
        // `display-message` would expand it for another client if this one is in another session.
        let list = Command::new("list-clients")
            .arg("-F")
            .arg(self.is_this_one().choose(row, "|"));
        let rows = self.daemon.call().then(list).listing()?;
        let values = rows.map(|rows| rows.each(TAG, |fields| fields.next("format")));
        let value = values.transpose()?.and_then(|mut values| values.pop());
        value.ok_or_else(|| self.gone())
    }

    /// Whether this is its name or its pid.
    pub(super) fn is_called(&self, name: &Text) -> bool {
        self.name == *name || digits(name.as_bytes()) == Some(self.pid)
    }

    fn gone(&self) -> Error {
        Error::not_found(Kind::Client, self)
    }

    /// Holds when it is expanded for this client.
    fn is_this_one(&self) -> Format {
        let is_attached = variable("client_session").differs_from("");
        variable("client_pid").equals(self.pid).and(is_attached)
    }

    /// Starts a call that does nothing unless the client's name still belongs to the same process.
    fn call(&self) -> Result<Call<'_>> {
        let is_there = if self.daemon.has(Since::CLIENT_LOOPS)? {
            any_client(self.is_this_one())
        } else {
            // No other client can have its terminal while it runs.
            if !self.daemon.host().is_running_tmux(self.pid) {
                self.info()?;
            }
            self.name_is_attached()?
        };
        let is_gone = is_there.choose(0, 1);
        Ok(self.daemon.call().guard(refuse_if(is_gone, || self.gone())))
    }

    /// Holds if some attached client has this one's name.
    fn name_is_attached(&self) -> Result<Format> {
        let pattern = [b"*,", &escape::pattern(self.name.as_bytes())[..], b",*"].concat();
        let pattern = format::literal(pattern).ok_or_else(|| self.gone())?;
        let names = plain("#,").followed_by(variable("session_attached_list"));
        Ok(any_session(names.followed_by("#,").matches(pattern)))
    }

    /// Builds a command for this client. Some commands take the client with `-t` and some with
    /// `-c`.
    fn command(&self, name: &str, flag: &str) -> Command {
        Command::new(name).arg(flag).arg(&self.name)
    }

    fn run(&self, name: &str) -> Result<()> {
        self.operate(|client| client.call()?.then(client.command(name, "-t")).run())
    }

    /// Detaches the client. Its session keeps running.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// client.detach()?;
    /// terminal.wait_for_exit(patience)?;
    /// assert_eq!(work.session.info()?.attached, 0);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "detach-client")]
    pub fn detach(&self) -> Result<()> {
        self.run("detach-client")
    }

    /// Draws the client's whole screen again.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "refresh-client")]
    pub fn refresh(&self) -> Result<()> {
        self.run("refresh-client")
    }

    /// Draws the client's status line again, and runs the `#()` commands in it again without
    /// waiting for `status-interval`.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// # work.session.options().set("status-interval", 0)?;
    /// let file = server.dir().join("weather");
    /// std::fs::write(&file, "sunny")?;
    /// work.session.options().set("status-right", format!("#(cat {})", file.display()))?;
    /// terminal.wait_for_text("sunny", patience)?;
    ///
    /// std::fs::write(&file, "rainy")?;
    /// client.refresh_status()?;
    /// terminal.wait_for_text("rainy", patience)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "refresh-client")]
    pub fn refresh_status(&self) -> Result<()> {
        let refresh = self.command("refresh-client", "-t").arg("-S");
        self.operate(|client| client.call()?.then(refresh).run())
    }

    /// Suspends the client's process, as Ctrl-Z would suspend another program.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "suspend-client")]
    pub fn suspend(&self) -> Result<()> {
        self.run("suspend-client")
    }

    /// Locks the client, by running the `lock-command` option's command on its terminal.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "lock-client")]
    pub fn lock(&self) -> Result<()> {
        self.run("lock-client")
    }

    /// Shows each pane's number on the client's screen for a moment. From tmux 3.8 that is a mode
    /// of the active pane, which every client of the window sees.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "display-panes")]
    pub fn show_pane_numbers(&self) -> Result<()> {
        self.operate(|client| {
            let show = if client.daemon.has(Since::PANE_NUMBERS_MODE)? {
                client.info()?.pane.command("display-panes")
            } else {
                client.command("display-panes", "-t").arg("-b")
            };
            client.call()?.then(show).run()
        })
    }

    /// Shows `text` in the client's status line. tmux formats in it are not expanded.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// # work.session.options().set("display-time", 60_000)?;
    /// client.message("build finished")?;
    /// // `terminal` is the pane, on another server, in which the client runs.
    /// terminal.wait_for_text("build finished", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error). On 3.2a, [`Unsupported`](Error::Unsupported) unless it is the
    /// client that was used last.
    #[doc(alias = "display-message")]
    pub fn message(&self, text: impl AsRef<OsStr>) -> Result<()> {
        self.operate(|client| {
            let text = escape::timeless(escape::drawn(text))?;
            let version = client.daemon.version()?;
            if version.has(Since::MESSAGE_TO_CLIENT) {
                let show = client.command("display-message", "-c").operand(text);
                return client.call()?.then(show).run();
            }
            // This release shows a message only on the client that it picks itself.
            let is_another = variable("client_pid").differs_from(client.pid);
            let wrong_client = refuse_if(is_another, || version.lacks(Since::MESSAGE_TO_CLIENT));
            let show = Command::new("display-message").operand(text);
            client.call()?.guard(wrong_client).then(show).run()
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Client({})", self.name)
    }
}

/// Shows the name.
impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Column for Client {
    const QUOTED: bool = true;
    const LEAD: &'static str = "#{client_pid} ";

    fn parse(bytes: &[u8], daemon: &Daemon) -> Option<Self> {
        let (pid, name) = bytes.split_once_str(" ")?;
        Some(Self {
            daemon: daemon.clone(),
            pid: digits(pid)?,
            name: name.into(),
        })
    }
}

impl FieldType for Client {
    const FIELD: FieldDef = FieldDef::of(Shape::Text);
    type Present = Self;

    fn value(&self) -> Value<'_> {
        self.name.value()
    }
}

impl IntoValue<Client> for &Client {
    fn into_value(self) -> Value<'static> {
        IntoValue::<Text>::into_value(&self.name)
    }
}

impl HasId for ClientInfo {
    type Id = Text;
}

impl Described for ClientInfo {
    const KIND: Kind = Kind::Client;
    const LOOKUP: &'static str = "tell them apart by `client.pid()`";

    fn row_id(&self) -> Text {
        self.client.name.clone()
    }
}
