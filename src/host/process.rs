//! The host's processes and terminals.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::procfs::Procfs;
use super::{CallerIdentity, Delivery, Identity, Output, Queue, Recipient, Signal, Terminal};
use crate::base::error::Result;

pub(crate) trait Processes {
    /// Its `/proc`. Without one, processes are examined with `ps`.
    fn procfs(&self) -> Option<&dyn Procfs>;

    /// The caller's pid, if the caller is known to be among its processes.
    fn caller_pid(&self) -> Option<u32> {
        None
    }

    /// A variable of the caller's, if that is known to speak of this machine.
    fn caller_variable(&self, _name: &str) -> Option<OsString> {
        None
    }

    /// False only when `caller` is surely not on the daemon `pid` at `socket`.
    fn may_hold(&self, caller: &CallerIdentity, socket: &Path, pid: u32) -> bool;

    /// False only when the process is known to have gone. A zombie has not.
    fn process_exists(&self, process: u32) -> bool;

    /// The name that Linux gives to a process's directory.
    fn working_dir_of(&self, process: u32) -> Option<PathBuf>;

    /// The session of a process, if it can be told. No column of `ps` has that on every system.
    fn session_of(&self, _process: u32) -> Option<u32> {
        None
    }

    /// Sends signals in order, and tells what came of each. After an error that is not known.
    ///
    /// The recipients must come from a census that was just taken. Only a local `/proc` is quick
    /// enough to check a process's start time again.
    fn signal_all(&self, batch: &[(Recipient, Signal)]) -> Result<Vec<Delivery>>;

    /// Kills a process that cannot be kept stopped, and returns the children that it had at the
    /// last instant. Only a local `/proc` is quick enough to tell them. If the signal fails, the
    /// next census still has the process.
    fn kill_parent(&self, parent: Identity) -> Vec<Identity> {
        let _ = self.signal_all(&[(Recipient::Process(parent), Signal::Kill)]);
        Vec::new()
    }

    /// Which of `marks` is the first that the file of a program holds.
    fn mark_in_program(&self, file: &Path, marks: &[&str]) -> Result<Option<usize>>;

    /// The state of a terminal, if it can be examined.
    fn terminal(&self, tty: &Path) -> Result<Option<Terminal>>;

    /// What can be told of a terminal's input without `/proc`.
    fn queue(&self, tty: &Path) -> Result<Queue>;

    /// Writes `text` to a terminal, after all that its programs have printed so far. Nothing
    /// happens if the terminal has gone.
    fn print_on(&self, tty: &Path, text: &str) -> Result<()>;

    /// The width and the height that the program in a terminal finds.
    fn terminal_size(&self, tty: &Path) -> Option<(u32, u32)>;

    /// The state of a terminal, and then what `ps` says with `args`, in at most one round trip.
    fn terminal_and_ps(&self, tty: &Path, args: &[&OsStr]) -> Result<(Option<Terminal>, Output)>;
}
