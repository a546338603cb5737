//! Attaching a client to a session, and detaching or locking the clients that it has.

use super::Session;
use crate::base::error::Result;
use crate::command::{Command, Failure, Obstacle};

impl Session {
    /// Shows the session to the person who runs this program.
    ///
    /// If the program runs inside the same server, the call switches their client to the session
    /// and returns. Anywhere else it takes over the terminal until they detach, with no deadline.
    ///
    /// ```no_run
    /// let session = tmuxkit::Server::new()?.find_or_create_session("work")?;
    /// session.attach()?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`Tmux`](crate::Error::Tmux) if there is no terminal, or
    /// no client to switch.
    #[doc(alias = "attach-session", alias = "switch-client")]
    pub fn attach(&self) -> Result<()> {
        // The client says nothing useful of a missing daemon or session once it has the terminal.
        self.read::<Self>()?;
        let inside = self
            .daemon
            .host()
            .caller_is_inside(self.daemon.socket(), self.daemon.pid());
        if inside {
            self.daemon.run(self.command("switch-client"))
        } else {
            self.daemon
                .call()
                .then(self.command("attach-session"))
                .interact()
        }
    }

    /// Detaches every client that is attached to the session. It does nothing if there is none.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// # let tmux = std::env::var_os("TMUXKIT_TEST_TMUX").filter(|path| !path.is_empty());
    /// # let attach = tmuxkit::NewSession::new()
    /// #     .shell(r#"TERM=screen "$BINARY" -S "$SOCKET" attach; read line"#)
    /// #     .env("BINARY", tmux.unwrap_or("tmux".into()))
    /// #     .env("SOCKET", server.socket_path());
    /// # let outer = tmuxkit::testing::TestServer::new()?;
    /// # let terminal = outer.new_session(attach)?.pane;
    /// # terminal.wait_for_text("[work]", patience)?;
    /// // `terminal` shows what an attached client shows.
    /// work.session.detach_clients()?;
    /// terminal.wait_for_text("detached", patience)?;
    /// assert!(server.clients()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "detach-client")]
    pub fn detach_clients(&self) -> Result<()> {
        let target = self.target();
        let detach = Command::new("detach-client").args(["-s", &target]);
        match self.daemon.call().require(&target).then(detach).try_run() {
            Err(Failure::Blocked(Obstacle::NoClient, _)) => Ok(()),
            done => done.map_err(Failure::into_error),
        }
    }

    /// Locks every client that is attached to the session, by running the `lock-command` option on
    /// its terminal.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// # let tmux = std::env::var_os("TMUXKIT_TEST_TMUX").filter(|path| !path.is_empty());
    /// # let attach = tmuxkit::NewSession::new()
    /// #     .shell(r#"TERM=screen "$BINARY" -S "$SOCKET" attach; read line"#)
    /// #     .env("BINARY", tmux.unwrap_or("tmux".into()))
    /// #     .env("SOCKET", server.socket_path());
    /// # let outer = tmuxkit::testing::TestServer::new()?;
    /// # let terminal = outer.new_session(attach)?.pane;
    /// # terminal.wait_for_text("[work]", patience)?;
    /// // `terminal` shows what an attached client shows.
    /// work.session.options().set("lock-command", "echo locked; read key")?;
    /// work.session.lock()?;
    /// terminal.wait_for_text("locked", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "lock-session")]
    pub fn lock(&self) -> Result<()> {
        self.daemon.run(self.command("lock-session"))
    }
}
