//! Examining processes through Linux's `/proc`.
//!
//! The files are read where they are, or copied from another machine. What they
//! mean is decided here, in the same way for both.

mod stat;
mod threads;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::census::{Entry, State, Subject};
use super::front::{Activity, Front, Leader, stranger};
use super::{Joined, Readers};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::text::digits;
pub(super) use stat::Stat;
pub(super) use threads::{Descriptors, threads};

/// What Linux puts after the name of a file that has been removed or replaced.
pub(super) const DELETED: &[u8] = b" (deleted)";

/// With `TMUXKIT_PROBES=portable` every machine is examined as if it had no `/proc`, so that Linux
/// can test what macOS and the BSDs use.
pub(super) fn may_be_used() -> bool {
    std::env::var_os("TMUXKIT_PROBES").is_none_or(|probes| probes != "portable")
}

/// One machine's `/proc`. Each question takes at most one round trip.
pub(crate) trait Procfs {
    /// Every process that the caller may see.
    fn entries(&self, deadline: Deadline) -> Result<Vec<Entry>>;

    /// The processes that may be tmux daemons. One is called `tmux: server`, if that fits.
    fn daemons(&self, deadline: Deadline) -> Result<Vec<Entry>>;

    /// At least the files `names` of the processes `pids`.
    fn files(&self, pids: &[u32], names: &[&str], deadline: Deadline) -> Result<Box<dyn Proc>>;

    /// As [`Host::front`](super::Host::front).
    fn front(&self, first: u32, tty: &Path) -> Result<Front>;

    /// The same before and after `call`, all in one round trip, as far as that got. `None` if that
    /// would save nothing, and the call has not been made.
    fn fronts_around(&self, _first: u32, _tty: &Path, _call: Joined) -> Option<Vec<Front>> {
        None
    }

    /// As [`Host::readers`](super::Host::readers).
    fn readers(&self, first: u32, tty: &Path) -> Result<Readers>;

    fn stat_of(&self, pid: u32, deadline: Deadline) -> Option<Stat> {
        self.files(&[pid], &["stat"], deadline).ok()?.stat(pid)
    }

    /// Those `suspects` whose environment names the pane.
    ///
    /// A service manager can be given a pane's variables and pass them to what it starts. It puts
    /// that in a control group of its own, whereas a pane's is the daemon's or one that tmux asked
    /// for.
    fn naming(&self, subject: Subject, suspects: &[u32], deadline: Deadline) -> Result<Vec<u32>> {
        let pids = [suspects, &[subject.daemon]].concat();
        let proc = self.files(&pids, &["environ", "cgroup"], deadline)?;
        let read = |pid: u32, name: &str| proc.read(pid, name).unwrap_or_default();
        let names_pane = |&pid: &u32| {
            let environment = read(pid, "environ");
            subject.is_named_in(&Vec::from_iter(environment.split_str("\0")))
        };
        let is_under_tmux = |&pid: &u32| {
            let groups = read(pid, "cgroup");
            groups == read(subject.daemon, "cgroup") || groups.contains_str("/tmux-spawn-")
        };
        let pids = suspects.iter().copied();
        Ok(pids.filter(names_pane).filter(is_under_tmux).collect())
    }
}

/// Some or all of the files of a `/proc`.
pub(crate) trait Proc {
    /// The file `name` of a process, if it can be read.
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>>;

    fn stat(&self, pid: u32) -> Option<Stat> {
        Stat::parse(&self.read(pid, "stat")?)
    }
}

/// The process `pid`, which leads the job in front on its terminal, as `caller` sees it.
/// `exe` is the target of its link of that name, and `architecture` the kind of processor, such as
/// `x86_64`.
pub(super) fn leader(
    proc: &impl Proc,
    pid: u32,
    exe: Option<&Path>,
    caller: u32,
    architecture: &str,
) -> Option<Leader> {
    let channel = proc.read(pid, "wchan").unwrap_or_default();
    let reading = reading(proc, pid, architecture);
    // A shell that has read a line is awake until it puts another job in front. Its state and what
    // is in front are read together, or that shell could be seen asleep and still in front.
    let stat = proc.stat(pid)?;
    let activity = if stat.is_sleeping() && stat.group_in_front == Some(pid) {
        Activity::sleeping_in(&channel)
    } else {
        Activity::Busy
    };
    // A zombie has no command line.
    let line = proc.read(pid, "cmdline")?;
    let args = line.strip_suffix(b"\0")?.split_str("\0");
    Some(Leader {
        pid,
        args: args.map(Vec::from).collect(),
        stranger: stranger(user(proc, pid)?, caller),
        forked: stat.is_forked(),
        accompanied: has_child_in_its_group(proc, pid),
        activity,
        reading,
        program: exe.and_then(program_name).unwrap_or(stat.name),
        ..Leader::default()
    })
}

/// The name of the file that the link `exe` points to, even if an upgrade has replaced that file.
fn program_name(target: &Path) -> Option<Vec<u8>> {
    let name = target.file_name()?.as_bytes();
    Some(name.strip_suffix(DELETED).unwrap_or(name).into())
}

/// The effective user of a process.
fn user(proc: &impl Proc, pid: u32) -> Option<u32> {
    let status = proc.read(pid, "status")?;
    let (_, users) = status.split_once_str("\nUid:\t")?;
    digits(users.split_str("\t").nth(1)?)
}

/// The size of the `read` that a process is blocked in.
fn reading(proc: &impl Proc, pid: u32, architecture: &str) -> Option<u64> {
    let number_of_read = match architecture {
        "x86_64" => "0",
        "aarch64" | "riscv64" => "63",
        _ => return None,
    };
    let call = String::from_utf8(proc.read(pid, "syscall")?).ok()?;
    let words: Vec<&str> = call.split(' ').collect();
    let [number, _descriptor, _buffer, size, ..] = words[..] else {
        return None;
    };
    let size = u64::from_str_radix(size.strip_prefix("0x")?, 16).ok()?;
    (number == number_of_read).then_some(size)
}

fn has_child_in_its_group(proc: &impl Proc, leader: u32) -> bool {
    let children = proc.read(leader, &format!("task/{leader}/children"));
    (children.unwrap_or_default().split_str(" "))
        .filter_map(|child| proc.stat(digits(child)?))
        .any(|child| child.group == Some(leader) && child.state() != State::Zombie)
}
