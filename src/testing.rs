//! A private tmux server for tests, yours and this crate's.
//!
//! ```
//! use tmuxkit::testing::TestServer;
//!
//! let server = TestServer::new()?;
//! let pane = server.new_session("test")?.pane;
//! assert_eq!(pane.run("echo hello")?.output, "hello\n");
//! # Ok::<(), tmuxkit::Error>(())
//! ```

use std::io::Write;
use std::ops::Deref;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::host::os;
use crate::objects::server::{Server, ServerBuilder};
use crate::transport::{Transport, stream};

/// No start-up files, no history file, and the same prompt for root as for anyone.
const CONFIG: &str = r#"set-option -s exit-empty off
set-option -g default-shell /bin/sh
set-option -g default-command 'exec "$SHELL"'
set-environment -g PS1 '$ '
set-environment -g HISTFILE /dev/null
set-environment -g -u ENV
set-environment -g -u BASH_ENV
set-environment -g -u PROMPT_COMMAND
"#;

/// Cleans up if this process is killed: its stdin then closes. `$0` is tmux and `$1` the folder.
const WATCHDOG: &str =
    r#"read -r pid; read -r _; kill -CONT "$pid"; "$0" -N -S "$1/socket" kill-server; rm -rf "$1""#;

/// A running server on a socket of its own. It derefs to [`Server`].
///
/// It starts with no session, reads none of the user's configuration, and runs `/bin/sh` with the
/// prompt `$ ` in its panes. Any number can run at once. The daemon and its folder go when this is
/// dropped, and also when the process is killed.
///
/// `TMUXKIT_TEST_TMUX` picks the binary, and `TMUXKIT_TEST_TRANSPORT` is `process` or `socket`.
#[derive(Debug)]
pub struct TestServer {
    server: Server,
    /// The same address, without the caller's limits and protection.
    cleaner: Server,
    watchdog: Child,
    dir: TempDir,
}

impl TestServer {
    /// Starts a server.
    ///
    /// # Errors
    /// As [`Server::start`].
    pub fn new() -> Result<Self> {
        Self::with(Server::builder())
    }

    /// Starts a server with these settings, which win over the environment variables. The socket is
    /// always a private one, and a config file is read after this type's own settings.
    ///
    /// # Errors
    /// As [`Server::start`] and [`ServerBuilder::build`].
    pub fn with(mut builder: ServerBuilder) -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        builder.binary = builder
            .binary
            .or_else(|| variable("TMUXKIT_TEST_TMUX").map(Into::into));
        if let (None, Some(name)) = (builder.transport, variable("TMUXKIT_TEST_TRANSPORT")) {
            builder.transport = Some(match name.to_ascii_lowercase().to_str() {
                Some("process") => Transport::Process,
                Some("socket") => Transport::Socket,
                _ => {
                    return Err(Error::invalid(
                        "TMUXKIT_TEST_TRANSPORT",
                        format!("{name:?} is neither `process` nor `socket`"),
                    ));
                }
            });
        }
        // Not `$TMPDIR`, which can be too long for a socket.
        let dir = os::private_dir(Path::new("/tmp"))?;
        let config = dir.path().join("tmux.conf");
        fs::write(&config, CONFIG)
            .map_err(|error| Error::unsent(format!("write {config:?}"), error))?;
        builder.configs.insert(0, config);
        let builder = builder.socket_path(dir.path().join("socket"));
        let server = builder.clone().build()?;
        let cleaner = ServerBuilder {
            protected: None,
            output_limit: None,
            timeout: None,
            ..builder
        }
        .build()?;

        // In a process group of its own, it outlives a kill of the test's whole group.
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", WATCHDOG])
            .arg(server.tmux.endpoint.program()?)
            .arg(dir.path())
            .process_group(0);
        let watchdog = watchdog
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let watchdog =
            watchdog.map_err(|error| Error::unsent("start the test server's watchdog", error))?;
        let mut test = Self {
            server,
            cleaner,
            watchdog,
            dir,
        };
        test.cleaner.start()?;
        let pid = test.cleaner.info()?.pid;
        let told = test
            .watchdog
            .stdin
            .as_mut()
            .map_or(Ok(()), |stdin| writeln!(stdin, "{pid}"));
        told.map_err(|error| Error::io("brief the test server's watchdog", error))?;
        Ok(test)
    }

    /// A folder for the test's own files, removed with the server.
    #[must_use]
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }
}

impl Deref for TestServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        // Signals work on a daemon that is stopped or stuck. Nothing here can report a failure.
        if let Some(pid) =
            stream::listener(self.socket_path()).or_else(|| os::pid(self.cleaner.info().ok()?.pid))
        {
            for signals in [&[Signal::TERM, Signal::CONT][..], &[Signal::KILL]] {
                for signal in signals {
                    let _ = rustix::process::kill_process(pid, *signal);
                }
                let ended = || os::has_ended(pid.as_raw_pid().unsigned_abs());
                if Pace::new(Deadline::after(Duration::from_secs(2))).until(ended) {
                    break;
                }
            }
        }
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
    }
}
