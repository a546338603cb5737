//! Attaching a client to a session, and detaching or locking the clients that it has.

use super::Session;
use crate::base::error::Result;
use crate::command::{Command, Failure, Obstacle};

impl Session {
    /// Shows the session to the person running this program.
    ///
    /// Inside the same server it switches their client and returns. Anywhere else it takes over
    /// the terminal until they detach, and is the one call with no deadline.
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`Tmux`](crate::Error::Tmux) if there is no terminal, or no client to switch.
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

    /// Detaches every client that is attached to it.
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

    /// Runs `lock-command` on every client that is attached to it.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "lock-session")]
    pub fn lock(&self) -> Result<()> {
        self.daemon.run(self.command("lock-session"))
    }
}
