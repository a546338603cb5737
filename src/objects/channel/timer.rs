//! Commands that end a call's own `wait-for`, a little later.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::command::{Command, Operate, Tmux, escape};

/// How late the daemon's timer may be before this process steps in.
const OVERDUE: Duration = Duration::from_millis(250);

/// Its commands must do nothing unless they are still needed, since they can run more than once.
pub(super) struct Timer {
    delay: Duration,
    commands: Vec<Command>,
}

impl Timer {
    pub fn new(delay: Duration, commands: impl IntoIterator<Item = Command>) -> Self {
        let commands = commands.into_iter().collect();
        Self { delay, commands }
    }

    /// The command that has the daemon run them in time, whatever becomes of this client.
    pub fn start(&self) -> Result<Command> {
        let script = escape::script(&self.commands)?;
        let seconds = format!("{:.3}", self.delay.as_secs_f64());
        Ok(Command::new("run-shell").args(["-b", "-d", &seconds, "-C", &script]))
    }

    /// Makes the `call` that starts this timer, and sends the commands from here if it is overdue.
    ///
    /// The daemon queues them on an attached client. While that one has a key's popup open, or is
    /// waiting for a key's job, it runs nothing.
    pub fn backing<T>(&self, tmux: &Arc<Tmux>, call: impl FnOnce() -> Result<T>) -> Result<T> {
        let (calling, ended) = mpsc::channel::<()>();
        let step_in = move || {
            while ended.recv_timeout(self.delay + OVERDUE) == Err(RecvTimeoutError::Timeout) {
                // The call itself reports a daemon that does not answer.
                let _ = tmux.tidying().call().then_all(self.commands.clone()).run();
            }
        };
        thread::scope(|scope| {
            let started = thread::Builder::new().spawn_scoped(scope, step_in);
            started.map_err(|error| Error::unsent("start a thread", error))?;
            let _calling = calling;
            call()
        })
    }
}
