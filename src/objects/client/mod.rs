//! Attached clients.

mod dialog;

use std::ffi::OsStr;
use std::fmt;
use std::time::SystemTime;

use bstr::ByteSlice;

use crate::base::error::{Error, Kind, Result};
use crate::base::release::Since;
use crate::base::text::{Text, digits};
use crate::command::format::variable;
use crate::command::{Call, Column, Command, Daemon, escape, refuse_if};
use crate::objects::pane::Pane;
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::objects::window::Window;
use crate::record::column::{FieldDef, FieldType, Shape, Value};
use crate::record::declare::record;
use crate::record::filter::IntoValue;
use crate::record::table::Described;
pub use dialog::Popup;

/// A terminal, or a control program, attached to a session. Get one from [`Server::clients`].
///
/// tmux names a client after its terminal, which a later client may reuse, so each call first
/// checks that the name still belongs to the same process.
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
        /// The session that it is attached to.
        session: Session = "session_id",
        /// The window that it shows.
        window: Window = "window_id",
        /// That window's active pane.
        pane: Pane = "pane_id",
        /// Its terminal's type, as in `$TERM`.
        term: Text = "client_termname",
        /// Its width in cells.
        width: Option<u32> = "client_width",
        /// Its height in cells. A control client has none.
        height: Option<u32> = "client_height",
        /// Whether it may only look.
        read_only: bool = "client_readonly",
        /// Whether it is a program in control mode and not a person's terminal.
        control: bool = "client_control_mode",
        /// When it connected.
        created: SystemTime = "client_created",
        /// When a key was last pressed in it.
        activity: SystemTime = "client_activity",
    }
}

impl ClientInfo {
    /// Whether it is one of this crate's own watches, in any process, and not a person.
    #[must_use]
    pub fn is_watcher(&self) -> bool {
        self.control && self.term == crate::transport::control::TERM
    }
}

impl Client {
    /// tmux's name for it: its terminal's path, or `client-PID`.
    #[must_use]
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// Its process id.
    #[must_use]
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// The server that it is attached to.
    #[must_use]
    pub fn server(&self) -> Server {
        Server::of(&self.daemon)
    }

    /// Reads its record as it is now.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn info(&self) -> Result<ClientInfo> {
        let clients: Vec<ClientInfo> = self.daemon.call().list(Command::new("list-clients"))?;
        clients
            .into_iter()
            .find(|row| row.client == *self)
            .ok_or_else(|| Error::not_found(Kind::Client, self))
    }

    fn call(&self) -> Result<Call<'_>> {
        self.info().map(|_| self.daemon.call())
    }

    /// A command for this client. Some take it with `-t` and some with `-c`.
    fn command(&self, name: &str, flag: &str) -> Command {
        Command::new(name).arg(flag).arg(&self.name)
    }

    fn run(&self, name: &str) -> Result<()> {
        self.call()?.then(self.command(name, "-t")).run()
    }

    /// Attaches it to another session.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "switch-client")]
    pub fn switch_to(&self, session: &Session) -> Result<()> {
        self.daemon.require_same(&session.daemon)?;
        self.call()?
            .then(
                self.command("switch-client", "-c")
                    .args(["-t", &session.id().to_string()]),
            )
            .run()
    }

    /// Detaches it.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "detach-client")]
    pub fn detach(&self) -> Result<()> {
        self.run("detach-client")
    }

    /// Draws its whole screen again.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "refresh-client")]
    pub fn refresh(&self) -> Result<()> {
        self.run("refresh-client")
    }

    /// Stops it, as Ctrl-Z would.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "suspend-client")]
    pub fn suspend(&self) -> Result<()> {
        self.run("suspend-client")
    }

    /// Runs `lock-command` on it.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "lock-client")]
    pub fn lock(&self) -> Result<()> {
        self.run("lock-client")
    }

    /// Shows each pane's number on it for a moment.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "display-panes")]
    pub fn show_pane_numbers(&self) -> Result<()> {
        self.call()?
            .then(self.command("display-panes", "-t").arg("-b"))
            .run()
    }

    /// Shows `text` in its status line. Formats are not expanded.
    ///
    /// # Errors
    /// The [usual errors](Error). On 3.2a, [`Unsupported`](Error::Unsupported) unless it is the
    /// client that was used last.
    #[doc(alias = "display-message")]
    pub fn message(&self, text: impl AsRef<OsStr>) -> Result<()> {
        let text = escape::timeless(escape::drawn(text))?;
        let version = self.daemon.version()?;
        if version.has(Since::MESSAGE_TO_CLIENT) {
            return self
                .call()?
                .then(self.command("display-message", "-c").operand(text))
                .run();
        }
        let is_another = variable("client_pid").differs_from(self.pid);
        self.call()?
            .guard(refuse_if(is_another, || {
                version.lacks(Since::MESSAGE_TO_CLIENT)
            }))
            .then(Command::new("display-message").operand(text))
            .run()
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

impl Described for ClientInfo {
    type Id = Text;
    const KIND: Kind = Kind::Client;
    const LOOKUP: &'static str = "tell them apart by `client.pid()`";

    fn row_id(&self) -> Text {
        self.client.name.clone()
    }
}
