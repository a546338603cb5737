//! Attaching a client to a session, and detaching or locking the clients that it has.

use super::Session;
use crate::base::error::{Error, FailedCommand, Result};
use crate::command::{Command, Failure, Obstacle, Operate};

/// How to attach; see [`Session::attach_with`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Attach {
    read_only: bool,
    alone: bool,
}

impl Attach {
    /// Attaches as plain `tmux attach` does.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the person look and detach, but not type.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.read_only = true;
        self
    }

    /// Detaches the session's other clients.
    #[must_use]
    pub fn alone(mut self) -> Self {
        self.alone = true;
        self
    }
}

impl Session {
    /// Shows the session to the person who runs this program.
    ///
    /// If the program runs inside the same server, the call switches their client to the session
    /// and returns. It first reads which client that is, as
    /// [`Caller::client`](crate::Caller::client) does, and failing that takes the server's only
    /// client. Anywhere else it takes over the terminal until they detach, with no deadline.
    ///
    /// ```no_run
    /// let session = tmuxkit::Server::new()?.find_or_create_session("work")?;
    /// session.attach()?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if there is no terminal, or
    /// the server has no client to switch. [`Ambiguous`](Error::Ambiguous) if several people may
    /// have started this program, and [`NotFound`](Error::NotFound) if none of those attached did.
    #[doc(alias = "attach-session", alias = "switch-client")]
    pub fn attach(&self) -> Result<()> {
        self.attach_with(Attach::new())
    }

    /// As [`attach`](Self::attach), but read-only, or as the session's only client.
    ///
    /// ```no_run
    /// let session = tmuxkit::Server::new()?.session_named("work")?;
    /// session.attach_with(tmuxkit::Attach::new().read_only())?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`attach`](Self::attach). Either option gives [`InvalidInput`](Error::InvalidInput)
    /// inside the same server, where no new client is made.
    #[doc(alias = "attach-session")]
    pub fn attach_with(&self, options: Attach) -> Result<()> {
        self.operate(|session| {
            let inside = session
                .daemon
                .host()
                .caller_is_inside(session.daemon.socket(), session.daemon.pid());
            if !inside {
                // The client says nothing useful of a missing daemon or session once it has the
                // terminal.
                session.read::<Self>()?;
                let attach = session
                    .command("attach-session")
                    .flag("-r", options.read_only)
                    .flag("-d", options.alone);
                return session.call().then(attach).interact();
            }
            if options != Attach::new() {
                let reason =
                    "this program runs inside the same server, so it can only switch a client";
                return Err(Error::invalid("options for attaching", reason));
            }
            if let Some(client) = session.server().caller()?.client_to_switch()? {
                return client.switch_to(session);
            }
            session.read::<Self>()?;
            let line = session.command("switch-client").to_string();
            Err(Error::Tmux {
                command: FailedCommand { line, index: None },
                message: "no current client".into(),
            })
        })
    }

    /// Returns a command that attaches a new client to the session, for you to `exec` or to start
    /// on a terminal of your choice. It never switches a client, and with a launcher it goes
    /// through that. If the daemon has been restarted by then, it fails and attaches to nothing.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let attach = work.session.attach_command()?;
    /// let argv = [attach.get_program()].into_iter().chain(attach.get_args());
    ///
    /// // Here the terminal is a pane of another server.
    /// let desktop = tmuxkit::testing::TestServer::new()?;
    /// let window = tmuxkit::NewSession::new().argv(argv).env("TERM", "screen");
    /// desktop.new_session(window)?.pane.wait_for_text("[work]", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Io`](Error::Io) if the tmux program is not found, and
    /// [`Unreachable`](Error::Unreachable). The session is not looked for until the command runs.
    #[doc(alias = "attach-session")]
    #[expect(
        clippy::disallowed_types,
        reason = "the host has made it, and the caller starts it"
    )]
    pub fn attach_command(&self) -> Result<std::process::Command> {
        self.operate(|session| {
            let argv = session
                .call()
                .then(session.command("attach-session"))
                .argv();
            let tmux = session.tmux();
            tmux.endpoint.client_for_a_terminal(tmux.host(), &argv)
        })
    }

    /// Detaches every client that is attached to the session. It does nothing if there is none.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// // `terminal` shows what an attached client shows.
    /// work.session.detach_clients()?;
    /// terminal.wait_for_text("detached", patience)?;
    /// assert!(server.clients()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "detach-client")]
    pub fn detach_clients(&self) -> Result<()> {
        let target = self.target();
        let detach = Command::new("detach-client").args(["-s", &target]);
        match self.call().require(&target).then(detach).try_run() {
            Err(Failure::Blocked(Obstacle::NoClient, _)) => Ok(()),
            done => done.map_err(Failure::into_error),
        }
    }

    /// Locks every client that is attached to the session, by running the `lock-command` option on
    /// its terminal.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// // `terminal` shows what an attached client shows.
    /// work.session.options().set("lock-command", "echo locked; read key")?;
    /// work.session.lock()?;
    /// terminal.wait_for_text("locked", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "lock-session")]
    pub fn lock(&self) -> Result<()> {
        self.daemon.run(self.command("lock-session"))
    }
}
