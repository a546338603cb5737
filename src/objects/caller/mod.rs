//! The pane, the session and the client that started this process.

mod judge;

use crate::base::error::Result;
use crate::command::format::{Format, plain, variable};
use crate::command::{Claim, Command, Daemon};
use crate::host::{Clues, Host};
use crate::objects::client::{Client, ClientInfo};
use crate::objects::pane::Pane;
use crate::objects::server::Server;
use crate::objects::session::Session;
use judge::{Link, Seen, SessionSeen};

/// The pane, the session and the client that started this process; see [`Server::caller`].
///
/// Each is given only on evidence, and never because it was used last. The manual's page `calls.md`
/// has a table of what is known in each place where tmux starts a program.
#[derive(Debug, Clone)]
pub struct Caller {
    pane: Result<Pane>,
    session: Result<Session>,
    client: Result<Client>,
    /// Every attached client, unless tmux has named the caller's.
    everybody: Option<Vec<Client>>,
}

impl Server {
    /// Finds out what started this process: a pane, a key, a popup, a hook or the status line.
    ///
    /// It is one invocation, and the result describes that instant. So call it first, before people
    /// have had time to move.
    ///
    /// ```
    /// use tmuxkit::{Error, Server};
    ///
    /// fn greet(server: &Server) -> tmuxkit::Result<()> {
    ///     let caller = server.caller()?;
    ///     let session = caller.session()?.info()?.name;
    ///     caller.client()?.message(format!("hello from {session}"))
    /// }
    ///
    /// // A plugin would use `Server::from_env`. This server did not start this process.
    /// let server = tmuxkit::testing::TestServer::new()?;
    /// assert!(matches!(greet(&server), Err(Error::NotInsideTmux)));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`NotInsideTmux`](crate::Error::NotInsideTmux) unless
    /// `$TMUX` names this server; [`MalformedEnv`](crate::Error::MalformedEnv).
    pub fn caller(&self) -> Result<Caller> {
        self.caller_by(&self.tmux.host().caller_clues_on(self.socket_path())?)
    }

    pub(crate) fn caller_by(&self, clues: &Clues) -> Result<Caller> {
        let daemon = Daemon::new(&self.tmux, clues.daemon);
        let panes = Command::new("list-panes").arg("-a");
        let rows = daemon
            .call()
            .then(Command::new("list-sessions").printing::<SessionSeen>())
            .then(Command::new("list-clients").printing::<ClientInfo>())
            .then(panes.printing_where::<Link>(is_callers_pane(self.tmux.host(), clues)))
            .listing()?;
        let mut seen = Seen::default();
        if let Some(rows) = rows {
            (seen.sessions, seen.clients, seen.links) = (rows.all()?, rows.all()?, rows.all()?);
            seen.clients.retain(|row| !row.is_watcher());
        }
        Ok(seen.judge(clues))
    }
}

/// Holds for the pane that is known to be the caller's.
fn is_callers_pane(host: &Host, clues: &Clues) -> Format {
    let is = |pane| variable("pane_id").equals(pane);
    let lineage = || host.caller_lineage(clues.daemon);
    match (clues.told_pane(), clues.pane) {
        (Some(pane), _) => is(pane),
        _ if clues.told.is_some() => plain(0),
        (None, Some(pane)) => {
            let lineage = lineage();
            is(pane).choose(Claim { pane, lineage }.is_doubtful().choose(0, 1), 0)
        }
        (None, None) => Claim::is_above(&lineage()),
    }
}

impl Caller {
    /// Returns the pane that this process runs in, or that was active when its key was pressed. For
    /// a hook it is the hook's pane, or else the active one of the hook's window or session.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound) if the pane has gone, or is not known. tmux tells it to
    /// a job or a popup only through [`Command::program`] and [`Command::popup`].
    pub fn pane(&self) -> Result<Pane> {
        self.pane.clone()
    }

    /// Returns the session in which this process was started. For a pane that is the one that has
    /// its window now, and of several, the one in which a client shows it.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound), or [`Ambiguous`](crate::Error::Ambiguous) with the
    /// sessions that it may be.
    pub fn session(&self) -> Result<Session> {
        self.session.clone()
    }

    /// Returns the client of the person who started this process. Where tmux has not named one, it
    /// is the only client that shows the pane, or else the session.
    ///
    /// # Errors
    /// [`NotFound`](crate::Error::NotFound), or [`Ambiguous`](crate::Error::Ambiguous) with the
    /// names of the clients that it may be.
    pub fn client(&self) -> Result<Client> {
        self.client.clone()
    }

    /// The client that [`Session::attach`] switches, or `None` if the server has none.
    ///
    /// A tool that has switched a client once has left its own session with none. So where the
    /// server has only one, and tmux has not named another, it is that one.
    pub(super) fn client_to_switch(self) -> Result<Option<Client>> {
        match self.everybody {
            Some(mut everybody) if everybody.len() < 2 => Ok(everybody.pop()),
            _ => self.client.map(Some),
        }
    }
}
