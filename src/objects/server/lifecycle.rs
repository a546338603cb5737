//! Starting, stopping and finding daemons.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::time::{Duration, SystemTime};

use super::Server;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::version::Version;
use crate::command::{Command, Daemon};
use crate::host::os;
use crate::objects::protect::Reach;
use crate::transport::{Fault, address, stream};

/// What is at a server's address.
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

/// A running daemon.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerInfo {
    /// Its process id.
    pub pid: u32,
    /// When it started.
    pub started: SystemTime,
    /// Its release, which may differ from the `tmux` on `PATH`.
    pub version: Version,
}

impl ServerInfo {
    pub(crate) fn of(daemon: &Daemon) -> Result<Self> {
        let (started, version) = daemon.known()?.clone();
        let started = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(started));
        Ok(Self {
            pid: daemon.pid(),
            started: started.ok_or_else(|| Error::protocol("an impossible start time"))?,
            version,
        })
    }
}

impl Server {
    /// The daemon's process id, start time and release.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn info(&self) -> Result<ServerInfo> {
        ServerInfo::of(&self.daemon()?)
    }

    /// Whether a daemon runs here.
    ///
    /// # Errors
    /// [`Io`](Error::Io) if the socket may not be used, or [`Timeout`](Error::Timeout) if the daemon
    /// is stopped. Neither means that there is none.
    pub fn status(&self) -> Result<ServerStatus> {
        match self.info() {
            Err(Error::DaemonNotUp { .. }) if self.socket_path().exists() => {
                Ok(ServerStatus::StaleSocket)
            }
            Err(Error::DaemonNotUp { .. }) => Ok(ServerStatus::NotRunning),
            info => info.map(ServerStatus::Running),
        }
    }

    /// Whether [`status`](Self::status) is `Running`.
    ///
    /// # Errors
    /// As [`status`](Self::status).
    pub fn is_alive(&self) -> Result<bool> {
        Ok(matches!(self.status()?, ServerStatus::Running(_)))
    }

    /// Makes sure that a daemon is up and stays up with no session, by turning `exit-empty` off.
    ///
    /// A new daemon runs in `/`, with this process's environment and inheritable descriptors.
    ///
    /// # Errors
    /// [`Io`](Error::Io) if tmux is missing or cannot create the socket;
    /// [`Unsupported`](Error::Unsupported) if it is older than 3.2a.
    #[doc(alias = "start-server")]
    pub fn start(&self) -> Result<()> {
        let call = self
            .tmux
            .call()
            .start_in(Some(OsStr::new("/")))
            .then(Command::new("start-server"));
        call.support(Command::new("set-option").args(["-s", "exit-empty", "off"]))
            .rows()
            .map(drop)
    }

    /// Ends the daemon and everything in it, waits until it has exited, and removes its socket.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    #[doc(alias = "kill-server")]
    pub fn kill(&self) -> Result<()> {
        let deadline = Deadline::after(self.tmux.timeout);
        let daemon = self.daemon()?;
        match daemon
            .call()
            .sparing(Reach::Server)?
            .then(Command::new("kill-server"))
            .run()
        {
            Ok(()) | Err(Error::DaemonNotUp { .. }) => {}
            Err(error) => return Err(error),
        }
        let a_while = || Deadline::after(deadline.remaining().min(Duration::from_millis(500)));
        while !Pace::new(a_while()).until(|| os::has_ended(daemon.pid())) {
            if deadline.passed() {
                return Err(Error::Timeout {
                    command: "kill-server".into(),
                    after: deadline.limit,
                });
            }
            // A session made in the same instant keeps the daemon up, refusing every client, for ever.
            // `kill-server` is only this signal, and a second one ends that session too.
            if let Some(pid) = stream::listener(self.socket_path())
                .filter(|pid| Some(*pid) == os::pid(daemon.pid()))
            {
                let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
            }
        }
        // Somebody may have started a new daemon already, and then the socket is theirs.
        let socket = self.socket_path();
        if matches!(stream::connect(socket, deadline), Err(Fault::Absent))
            && let Err(error) = fs::remove_file(socket)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(Error::io(format!("remove {socket:?}"), error));
        }
        Ok(())
    }

    /// This user's running servers: those in the folder that `tmux -L` uses, sorted by name.
    ///
    /// It only connects to each socket, so a stopped daemon is listed and does not hold it up.
    ///
    /// # Errors
    /// [`Io`](Error::Io) if the folder cannot be read; [`InvalidInput`](Error::InvalidInput) if
    /// others can enter it.
    pub fn discover() -> Result<Vec<Self>> {
        let dir = address::user_dir();
        let entries = match fs::read_dir(&dir).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(|error| Error::unsent(format!("read {dir:?}"), error))?,
        };
        let listens = |entry: &&fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_socket())
                && !matches!(
                    stream::connect(&entry.path(), Deadline::after(Duration::ZERO)),
                    Err(Fault::Absent)
                )
        };
        let mut names: Vec<_> = entries
            .iter()
            .filter(listens)
            .map(fs::DirEntry::file_name)
            .collect();
        names.sort();
        names.iter().map(Self::from_name).collect()
    }
}
