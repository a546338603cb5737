//! This machine's `/proc`.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::Local;
use super::files::open_at_once;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::host::procfs::{self, Descriptors, Proc, Procfs, Stat};
use crate::host::{Entry, Front, Identity, Leader, Machine, Processes, Readers, Waiting};

/// The files, read where they are.
pub(super) struct Mounted;

impl Proc for Mounted {
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        fs::read(format!("/proc/{pid}/{name}")).ok()
    }
}

/// The same, with the path of a terminal.
struct Around<'a>(&'a Path);

impl Proc for Around<'_> {
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        Mounted.read(pid, name)
    }
}

impl Descriptors for Around<'_> {
    fn list(&self, pid: u32, folder: &str) -> Vec<u32> {
        let entries = fs::read_dir(format!("/proc/{pid}/{folder}")).into_iter();
        let numbers = entries.flatten().flatten();
        (numbers.filter_map(|entry| digits(entry.file_name().as_bytes()))).collect()
    }

    fn is_the_terminal(&self, pid: u32, descriptor: u32) -> bool {
        let file = fs::read_link(format!("/proc/{pid}/fd/{descriptor}"));
        file.is_ok_and(|file| file == self.0 || file == Path::new("/dev/tty"))
    }

    fn peek(&self, pid: u32, address: u64, length: usize) -> Option<Vec<u8>> {
        let (memory, mut bytes) = (
            File::open(format!("/proc/{pid}/mem")).ok()?,
            vec![0; length],
        );
        memory
            .read_exact_at(&mut bytes, address)
            .ok()
            .map(|()| bytes)
    }
}

impl Procfs for Local {
    fn entries(&self, _: Deadline) -> Result<Vec<Entry>> {
        entries_where(|_| true)
    }

    fn daemons(&self, _: Deadline) -> Result<Vec<Entry>> {
        let is_its = |name: Vec<u8>| name.contains_str("tmux") || name.ends_with(b": server\n");
        entries_where(|pid| Mounted.read(pid, "comm").is_some_and(is_its))
    }

    fn files(&self, _: &[u32], _: &[&str], _: Deadline) -> Result<Box<dyn Proc>> {
        Ok(Box::new(Mounted))
    }

    fn front(&self, first: u32, tty: &Path) -> Result<Front> {
        // The terminal comes first: a shell that has just read a line is awake by then.
        let terminal = self.terminal(tty)?;
        let leader = leader(first, self.user());
        let first_files = match &leader {
            Some(leader) if leader.pid == first => leader.files.clone(),
            _ => open_files(first),
        };
        Ok(Front {
            terminal,
            leader,
            first_files: first_files.unwrap_or_default(),
        })
    }

    fn readers(&self, first: u32, tty: &Path) -> Result<Readers> {
        let queue = self.queue(tty)?;
        let group = Mounted.stat(first).and_then(|stat| stat.group_in_front);
        let threads = |group| procfs::threads(&Around(tty), first, group, std::env::consts::ARCH);
        let threads = group.map(threads).unwrap_or_default();
        let mut readers = Readers {
            terminal: self.terminal(tty)?,
            queue,
            group,
            threads,
        };
        // For its instant the read would turn away a program's own, so it is the last resort.
        let is_plain = matches!(readers.waiting(), Waiting::Blocked | Waiting::Listening);
        if !is_plain && readers.queue.has_input == Some(false) {
            readers.queue.has_a_reader = has_a_reader(tty);
        }
        Ok(readers)
    }
}

/// Linux lets one `read` into a terminal at a time, and turns away another that may not block. A
/// read of no bytes takes none.
fn has_a_reader(tty: &Path) -> Option<bool> {
    let tty = open_at_once(tty, OFlags::RDONLY).ok()?;
    // This succeeds only on the caller's own terminal, where a read can stop it with `SIGTTIN`.
    if rustix::termios::tcgetsid(&tty).is_ok() {
        return None;
    }
    match rustix::io::read(&tty, &mut [0u8; 0]) {
        Ok(_) => Some(false),
        Err(error) => (error == Errno::AGAIN).then_some(true),
    }
}

fn entries_where(is_wanted: impl Fn(u32) -> bool) -> Result<Vec<Entry>> {
    let list = || -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        // Reading each process as it is listed also finds those that start in the meantime.
        for folder in fs::read_dir("/proc")? {
            if let Some(pid) = digits(folder?.file_name().as_bytes()).filter(|&pid| is_wanted(pid))
            {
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

/// Whether another process is known to have this one's pid now.
pub(super) fn is_replaced(process: Identity) -> bool {
    process.started != 0 && identity(process.pid).is_some_and(|holder| holder != process)
}

pub(super) fn identity(pid: u32) -> Option<Identity> {
    let started = Mounted.stat(pid)?.started;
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

/// The leader of the job in front on the terminal of `process`.
fn leader(process: u32, caller: u32) -> Option<Leader> {
    let pid = Mounted.stat(process)?.group_in_front?;
    let file = PathBuf::from(format!("/proc/{pid}/exe"));
    let exe = fs::read_link(&file).ok();
    let leader = procfs::leader(
        &Mounted,
        pid,
        exe.as_deref(),
        caller,
        std::env::consts::ARCH,
    )?;
    Some(Leader {
        file: Some(file),
        files: open_files(pid),
        ..leader
    })
}

fn open_files(process: u32) -> Option<Vec<PathBuf>> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).ok()?;
    let files: Vec<PathBuf> = descriptors
        .filter_map(|descriptor| fs::read_link(descriptor.ok()?.path()).ok())
        .collect();
    // The folder can be open to a caller who may not follow its links.
    (!files.is_empty()).then_some(files)
}
