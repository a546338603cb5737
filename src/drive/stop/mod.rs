//! A pane's processes: listing them, signalling them and ending them all.

mod ask;
mod force;
mod keep;
mod signal;
mod terminate;
mod tracker;
mod tree;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use crate::base::error::Result;
use crate::command::Operate;
use crate::host::Entry;
use crate::objects::pane::Pane;
use tracker::Tracker;

/// One of a pane's [`processes`](Pane::processes), as it was when they were listed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process {
    /// Its process id, on the machine that tmux runs on.
    pub pid: u32,
    /// The process id of its parent.
    pub parent: u32,
    /// Its name and arguments, which a program can rewrite. Without Linux's `/proc` they come from
    /// `ps`, which splits them at spaces and replaces bytes that are not printable ASCII.
    pub argv: Vec<OsString>,
    /// Whether it is part of the job in front, which gets the keys and [signals](Pane::signal).
    pub foreground: bool,
}

impl Pane {
    /// Lists the pane's processes that have not ended, oldest first.
    ///
    /// They are the process that tmux started, those on its terminal, and all their descendants.
    /// One that has lost both its parent and the terminal counts if its environment names the pane.
    /// So a dead pane can have processes too.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let sleeper = tmuxkit::NewSession::new().argv(["sleep", "60"]);
    /// let pane = server.new_session(sleeper)?.pane;
    /// let processes = pane.processes()?;
    /// assert_eq!(Some(processes[0].pid), pane.info()?.pid);
    /// assert!(processes[0].foreground);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error). It is [`Io`](crate::Error::Io) if processes cannot be
    /// listed, or if tmux's are hidden from the caller.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let tree = self.operate(|pane| Ok(Tracker::of(pane, &pane.call())?.tree))?;
        let group_in_front = tree.in_front().next().map(|entry| entry.group);
        let describe = |entry: Entry| Process {
            pid: entry.id.pid,
            parent: entry.parent,
            argv: entry.args.into_iter().map(OsString::from_vec).collect(),
            foreground: Some(entry.group) == group_in_front,
        };
        Ok(tree.living.into_iter().map(describe).collect())
    }
}
