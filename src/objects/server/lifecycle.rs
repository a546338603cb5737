//! Starting, stopping and finding daemons.

use std::ffi::OsStr;
use std::time::{Duration, SystemTime};

use super::Server;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::version::Version;
use crate::command::{Command, Daemon, Failure, Obstacle, Operate};
use crate::host::Signal;
use crate::objects::protect::{Reach, refuse_caller};

/// What is at a server's address; see [`Server::status`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerStatus {
    /// A daemon answers.
    Running(ServerInfo),
    /// There is no socket.
    NotRunning,
    /// There is a socket that nobody listens on. Starting a daemon replaces it.
    StaleSocket,
}

/// Facts about a running daemon; see [`Server::info`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerInfo {
    /// The daemon's process id.
    pub pid: u32,
    /// When the daemon started.
    pub started: SystemTime,
    /// The daemon's release, which may differ from that of the `tmux` on `PATH`.
    pub version: Version,
}

impl ServerInfo {
    fn of(daemon: &Daemon) -> Result<Self> {
        let details = daemon.details()?;
        let started = SystemTime::UNIX_EPOCH
            .checked_add(Duration::from_secs(details.started))
            .ok_or_else(|| Error::protocol("an impossible start time"))?;
        Ok(Self {
            pid: daemon.pid(),
            started,
            version: details.version.clone(),
        })
    }
}

impl Server {
    /// Returns the daemon's process id, start time and release.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let info = server.info()?;
    /// assert!(info.version >= "3.2a".parse()?);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn info(&self) -> Result<ServerInfo> {
        ServerInfo::of(&self.daemon()?)
    }

    /// Finds out whether a daemon runs at this address.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::ServerStatus;
    ///
    /// assert!(matches!(server.status()?, ServerStatus::Running(_)));
    /// server.kill()?;
    /// assert_eq!(server.status()?, ServerStatus::NotRunning);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Io`](Error::Io) if the socket may not be used, or [`Timeout`](Error::Timeout) if the
    /// daemon is stopped or takes no connections. Neither means that there is none.
    pub fn status(&self) -> Result<ServerStatus> {
        self.operate(|server| match server.info() {
            Ok(info) => Ok(ServerStatus::Running(info)),
            Err(Error::DaemonNotUp { .. }) => {
                if server.tmux.host().exists(server.socket_path())? {
                    Ok(ServerStatus::StaleSocket)
                } else {
                    Ok(ServerStatus::NotRunning)
                }
            }
            Err(error) => Err(error),
        })
    }

    /// Returns whether a daemon answers, that is, whether [`status`](Self::status) is
    /// [`Running`](ServerStatus::Running).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.new_session("work")?;
    /// assert!(server.is_alive()?);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`status`](Self::status).
    pub fn is_alive(&self) -> Result<bool> {
        match self.call().try_rows() {
            // A daemon that refuses a user with read-only access is there to refuse.
            Ok(_) | Err(Failure::Blocked(Obstacle::ReadOnly, _)) => Ok(true),
            Err(failure) if failure.error().is_daemon_not_up() => Ok(false),
            Err(failure) => Err(failure.into_error()),
        }
    }

    /// Starts a daemon if there is none. It also turns the `exit-empty` option off, so that the
    /// daemon stays up with no session.
    ///
    /// A new daemon runs in `/`, with this process's environment and inheritable descriptors.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # server.kill()?;
    /// assert!(!server.is_alive()?);
    /// server.start()?;
    /// assert!(server.is_alive()?);
    /// assert!(server.sessions()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Io`](Error::Io) if tmux is missing or cannot create the socket;
    /// [`Unsupported`](Error::Unsupported) if it is older than 3.2a.
    #[doc(alias = "start-server")]
    pub fn start(&self) -> Result<()> {
        let stay_up = Command::new("set-option").args(["-s", "exit-empty", "off"]);
        self.call()
            .start_in(Some(OsStr::new("/")))
            .then(Command::new("start-server"))
            .support(stay_up)
            .rows()?;
        Ok(())
    }

    /// Ends the daemon with all its sessions, waits until the daemon has exited, and removes its
    /// socket.
    ///
    /// tmux only hangs up on the panes' programs, which sends them `SIGHUP`. A process that ignores
    /// the signal, or has left its terminal, outlives the call.
    ///
    /// It reads which daemon is there first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.kill()?;
    /// assert!(!server.is_alive()?);
    /// assert!(!server.socket_path().exists());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    #[doc(alias = "kill-server")]
    pub fn kill(&self) -> Result<()> {
        self.operate(|server| {
            let deadline = server.tmux.limits().step();
            let daemon = server.daemon()?;
            let call = daemon.call().guard(refuse_caller(&daemon, Reach::Server)?);
            match call.then(Command::new("kill-server")).run() {
                Ok(()) | Err(Error::DaemonNotUp { .. }) => {}
                Err(error) => return Err(error),
            }
            wait_until_gone(&daemon, deadline)?;
            // Somebody may have started a new daemon already, and then the socket is theirs and
            // stays.
            server.tmux.endpoint.remove_stale_socket(deadline)
        })
    }

    /// Lists this user's running servers, sorted by name. They are those whose sockets are in the
    /// folder that `tmux -L` uses.
    ///
    /// The search only connects to each socket, so a stopped daemon is listed and does not hold it
    /// up.
    ///
    /// ```no_run
    /// for server in tmuxkit::Server::discover()? {
    ///     println!("{}", server.socket_path().display());
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Io`](Error::Io) if the folder cannot be read; [`InvalidInput`](Error::InvalidInput) if
    /// others can enter it.
    pub fn discover() -> Result<Vec<Self>> {
        Self::builder()
            .host()?
            .live_socket_names()?
            .iter()
            .map(Self::from_name)
            .collect()
    }
}

/// Waits for a daemon that has been told to end.
fn wait_until_gone(daemon: &Daemon, deadline: Deadline) -> Result<()> {
    /// How long to wait before telling the daemon again.
    const REMINDER: Duration = Duration::from_millis(500);
    let host = daemon.host();
    loop {
        let a_while = deadline.at_most(REMINDER);
        if Pace::new(a_while).until(|| host.process_has_ended(daemon.pid())) {
            return Ok(());
        }
        if deadline.passed() {
            return Err(deadline.unless_cancelled(Error::Timeout {
                command: "kill-server".into(),
                after: deadline.timeout(),
            }));
        }
        // A session made in the same instant keeps the daemon up for ever, refusing every client.
        // `kill-server` is only this signal, and a second one ends that session too.
        if host.listener(daemon.socket()) == Some(daemon.pid()) {
            host.signal(daemon.pid(), Signal::Terminate);
        }
    }
}
