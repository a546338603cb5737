//! Attached clients.

mod clipboard;
mod dialog;
mod popup;

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use bstr::ByteSlice;

use crate::base::error::{Error, Kind, Result};
use crate::base::release::Since;
use crate::base::text::{Text, digits};
use crate::command::format::variable;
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
/// tmux names a client after its terminal, which a later client may reuse, so each call first
/// checks that the name still belongs to the same process.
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

    /// Reads the client's record as it is now.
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

    /// Starts a call, after checking that the client's name still belongs to the same process.
    fn call(&self) -> Result<Call<'_>> {
        self.info()?;
        Ok(self.daemon.call())
    }

    /// Builds a command for this client. Some commands take the client with `-t` and some with
    /// `-c`.
    fn command(&self, name: &str, flag: &str) -> Command {
        Command::new(name).arg(flag).arg(&self.name)
    }

    fn run(&self, name: &str) -> Result<()> {
        self.operate(|client| client.call()?.then(client.command(name, "-t")).run())
    }

    /// Attaches the client to another session.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// let play = server.new_session("play")?.session;
    /// client.switch_to(&play)?;
    /// assert_eq!(client.info()?.session, play);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "switch-client")]
    pub fn switch_to(&self, session: &Session) -> Result<()> {
        self.operate(|client| {
            client.daemon.require_same(&session.daemon)?;
            let switch = client
                .command("switch-client", "-c")
                .args(["-t", &session.id().to_string()]);
            client.call()?.then(switch).run()
        })
    }

    /// Shows a window on the client, by making it its session's current window. The client stays in
    /// its own session if that has the window.
    ///
    /// # Errors
    /// As [`switch_to`](Self::switch_to).
    #[doc(alias = "switch-client")]
    pub fn switch_to_window(&self, window: &Window) -> Result<()> {
        self.operate(|client| {
            client.daemon.require_same(&window.daemon)?;
            client.switch_within(&client.bring(window), "")
        })
    }

    /// As [`switch_to_window`](Self::switch_to_window) for the pane's window, and makes the pane
    /// active.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// let editor = server.new_session("play")?.pane.split(tmuxkit::Direction::Right)?;
    /// client.switch_to_pane(&editor)?;
    /// assert_eq!(client.info()?.pane, editor);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`switch_to`](Self::switch_to).
    #[doc(alias = "switch-client")]
    pub fn switch_to_pane(&self, pane: &Pane) -> Result<()> {
        self.operate(|client| {
            client.daemon.require_same(&pane.daemon)?;
            client.switch_within(&client.bring(pane).window()?, &format!(".{pane}"))
        })
    }

    /// Switches to `window`. `pane` is the end of the target.
    fn switch_within(&self, window: &Window, pane: &str) -> Result<()> {
        let own = self.info()?.session;
        let links = window.links()?;
        let link = links
            .iter()
            .find(|link| link.session == own)
            .or(links.first());
        let link = link.ok_or_else(|| Error::not_found(Kind::Window, window))?;
        let target = format!("{}:{window}{pane}", link.session);
        self.daemon
            .run(self.command("switch-client", "-c").args(["-t", &target]))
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
            let pane = client.info()?.pane;
            let show = if client.daemon.has(Since::PANE_NUMBERS_MODE)? {
                pane.command("display-panes")
            } else {
                client.command("display-panes", "-t").arg("-b")
            };
            client.daemon.run(show)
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
