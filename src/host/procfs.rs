//! Examining processes through Linux's `/proc`. No other module reads it.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustix::io::Errno;

use super::census::{Entry, Identity, State, Subject};
use super::front::{Activity, Leader, stranger};
use crate::base::error::{Error, Result};
use crate::base::text::digits;

/// The number of the system call `read`, where it is known.
const READ: Option<&str> = if cfg!(target_arch = "x86_64") {
    Some("0")
} else if cfg!(any(target_arch = "aarch64", target_arch = "riscv64")) {
    Some("63")
} else {
    None
};

/// What `/proc/PID/stat` says of a process.
struct Stat {
    name: Vec<u8>,
    state: u8,
    parent: u32,
    group: Option<u32>,
    session: Option<u32>,
    /// The device number of its terminal, which is 0 if it has none.
    terminal: Vec<u8>,
    /// The process group that is in front on its terminal.
    group_in_front: Option<u32>,
    flags: u32,
    threads: u32,
    /// When it started, in clock ticks since the system did.
    started: u64,
}

impl Stat {
    const SLEEPING: u8 = b'S';
    const ZOMBIE: u8 = b'Z';
    /// The flag of a process that has started no program since it was forked.
    const FORKED: u32 = 0x40;

    fn of(process: u32) -> Option<Self> {
        Self::parse(&fs::read(format!("/proc/{process}/stat")).ok()?)
    }

    fn parse(stat: &[u8]) -> Option<Self> {
        /// Where two later fields are, counted from the state.
        const THREADS: usize = 17;
        const STARTED: usize = 19;
        // The name, in brackets, may hold anything, so the fields are counted from its end.
        let (start, rest) = stat.rsplit_once_str(") ")?;
        let fields: Vec<&[u8]> = rest.splitn_str(STARTED + 2, " ").collect();
        let [state, parent, group, session, tty, in_front, flags, ..] = fields[..] else {
            return None;
        };
        Some(Self {
            name: start.split_once_str("(")?.1.into(),
            state: *state.first()?,
            parent: digits(parent)?,
            group: digits(group),
            session: digits(session),
            terminal: tty.into(),
            group_in_front: digits(in_front),
            flags: digits(flags)?,
            threads: digits(fields.get(THREADS)?)?,
            started: digits(fields.get(STARTED)?)?,
        })
    }

    fn into_entry(self, pid: u32, command_line: &[u8]) -> Entry {
        let args = command_line.strip_suffix(b"\0").unwrap_or(command_line);
        Entry {
            id: Identity {
                started: self.started,
                pid,
            },
            parent: self.parent,
            group: self.group.unwrap_or_default(),
            session: self.session,
            terminal: Some(self.terminal).filter(|device| device != b"0"),
            group_in_front: self.group_in_front.filter(|&group| group != 0),
            state: match self.state {
                // A process whose first thread has ended shows as a zombie while the others run.
                Self::ZOMBIE | b'X' if self.threads <= 1 => State::Zombie,
                b'T' | b't' => State::Stopped,
                _ => State::Running,
            },
            args: match args {
                b"" => Vec::new(),
                _ => args.split_str("\0").map(Vec::from).collect(),
            },
            ..Entry::default()
        }
    }
}

pub(super) fn is_mounted() -> bool {
    cfg!(target_os = "linux") && Path::new("/proc/self/stat").exists()
}

pub(super) fn is_zombie(process: u32) -> bool {
    Stat::of(process).is_some_and(|stat| stat.state == Stat::ZOMBIE)
}

/// Every process that the caller may see.
pub(super) fn entries() -> Result<Vec<Entry>> {
    let list = || -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        // Reading each process as it is listed also finds those that start in the meantime.
        for folder in fs::read_dir("/proc")? {
            if let Some(pid) = digits(folder?.file_name().as_bytes()) {
                entries.extend(entry(pid)?);
            }
        }
        Ok(entries)
    };
    list().map_err(|error| Error::io("list the processes in /proc", error))
}

/// `None` if the process has gone, or is hidden from the caller.
fn entry(pid: u32) -> io::Result<Option<Entry>> {
    let read = |file: &str| match fs::read(format!("/proc/{pid}/{file}")) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_out_of_sight(&error) => Ok(None),
        Err(error) => Err(error),
    };
    let Some(stat) = read("stat")?.filter(|stat| !stat.is_empty()) else {
        return Ok(None);
    };
    let stat = Stat::parse(&stat).ok_or(ErrorKind::InvalidData)?;
    let command_line = read("cmdline")?.unwrap_or_default();
    Ok(Some(stat.into_entry(pid, &command_line)))
}

fn is_out_of_sight(error: &io::Error) -> bool {
    matches!(
        Errno::from_io_error(error),
        Some(Errno::NOENT | Errno::SRCH | Errno::ACCESS | Errno::PERM)
    )
}

/// Whether another process has this one's pid now.
pub(super) fn is_replaced(process: Identity) -> bool {
    identity(process.pid).is_some_and(|holder| holder != process)
}

pub(super) fn identity(pid: u32) -> Option<Identity> {
    let started = Stat::of(pid)?.started;
    Some(Identity { started, pid })
}

/// The children of all of a process's threads, as far as they can be read.
pub(super) fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter();
    let lists = threads
        .flatten()
        .filter_map(|thread| fs::read(thread.ok()?.path().join("children")).ok());
    let pids = |list: Vec<u8>| Vec::from_iter(list.split_str(" ").filter_map(digits::<u32>));
    lists.flat_map(pids).collect()
}

/// The pids of those `suspects` whose environment names the pane.
///
/// A service manager can be given a pane's variables and pass them to what it starts. It puts that
/// in a control group of its own, whereas a pane's is the daemon's or one that tmux asked for.
pub(super) fn naming(subject: Subject, suspects: &[&Entry]) -> Vec<u32> {
    let read = |pid: u32, file: &str| fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let names_pane = |&pid: &u32| {
        let environment = read(pid, "environ");
        subject.is_named_in(&Vec::from_iter(environment.split_str("\0")))
    };
    let is_under_tmux = |&pid: &u32| {
        let groups = read(pid, "cgroup");
        groups == read(subject.daemon, "cgroup") || groups.contains_str("/tmux-spawn-")
    };
    let pids = suspects.iter().map(|entry| entry.id.pid);
    pids.filter(names_pane).filter(is_under_tmux).collect()
}

/// The leader of the job in front on the terminal of `process`.
pub(super) fn leader(process: u32) -> Option<Leader> {
    let pid = Stat::of(process)?.group_in_front?;
    let channel = fs::read(format!("/proc/{pid}/wchan")).unwrap_or_default();
    let reading = reading(pid);
    // A shell that has read a line is awake until it puts another job in front. Its state and what
    // is in front are read together, or that shell could be seen asleep and still in front.
    let stat = Stat::of(pid)?;
    let activity = if stat.state == Stat::SLEEPING && stat.group_in_front == Some(pid) {
        Activity::sleeping_in(&channel)
    } else {
        Activity::Busy
    };
    // A zombie has no command line.
    let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let args = line.strip_suffix(b"\0")?.split_str("\0");
    let file = PathBuf::from(format!("/proc/{pid}/exe"));
    Some(Leader {
        pid,
        program: file_name(&file).unwrap_or(stat.name),
        file: Some(file),
        args: args.map(Vec::from).collect(),
        args_are_words: false,
        stranger: stranger(user(pid)?, rustix::process::geteuid().as_raw()),
        forked: stat.flags & Stat::FORKED != 0,
        accompanied: has_child_in_its_group(pid),
        activity,
        reading,
        files: open_files(pid),
    })
}

/// The name of the file that `link` points to, even if an upgrade has since replaced that file.
fn file_name(link: &Path) -> Option<Vec<u8>> {
    let file = fs::read_link(link).ok()?;
    let name = file.file_name()?.as_bytes();
    Some(name.strip_suffix(b" (deleted)").unwrap_or(name).into())
}

/// The effective user of a process.
fn user(process: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let (_, users) = status.split_once_str("\nUid:\t")?;
    digits(users.split_str("\t").nth(1)?)
}

/// The size of the `read` that a process is blocked in.
fn reading(process: u32) -> Option<u64> {
    let call = fs::read_to_string(format!("/proc/{process}/syscall")).ok()?;
    let words: Vec<&str> = call.split(' ').collect();
    let [number, _descriptor, _buffer, size, ..] = words[..] else {
        return None;
    };
    let size = u64::from_str_radix(size.strip_prefix("0x")?, 16).ok()?;
    (Some(number) == READ).then_some(size)
}

fn has_child_in_its_group(leader: u32) -> bool {
    let children = fs::read(format!("/proc/{leader}/task/{leader}/children")).unwrap_or_default();
    children
        .split_str(" ")
        .filter_map(|child| Stat::of(digits(child)?))
        .any(|child| child.group == Some(leader) && child.state != Stat::ZOMBIE)
}

pub(super) fn open_files(process: u32) -> Option<Vec<PathBuf>> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).ok()?;
    let files: Vec<PathBuf> = descriptors
        .filter_map(|descriptor| fs::read_link(descriptor.ok()?.path()).ok())
        .collect();
    // The folder can be open to a caller who may not follow its links.
    (!files.is_empty()).then_some(files)
}
