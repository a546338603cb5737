//! This machine's `/proc`.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustix::io::Errno;

use super::{Proc, Reader, Stat};
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::host::census::{Entry, Identity, Subject};
use crate::host::front::Leader;

struct Local;

impl Proc for Local {
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        fs::read(format!("/proc/{pid}/{name}")).ok()
    }
}

pub(in crate::host) fn is_mounted() -> bool {
    cfg!(target_os = "linux") && Path::new("/proc/self/stat").exists()
}

pub(in crate::host) fn is_zombie(process: u32) -> bool {
    super::is_zombie(&Local, process)
}

/// Every process that the caller may see.
pub(in crate::host) fn entries() -> Result<Vec<Entry>> {
    entries_where(|_| true)
}

/// The processes that may be tmux daemons. One is called `tmux: server`, if that fits.
pub(in crate::host) fn daemons() -> Result<Vec<Entry>> {
    let is_its_name = |name: Vec<u8>| name.contains_str("tmux") || name.ends_with(b": server\n");
    entries_where(|pid| Local.read(pid, "comm").is_some_and(is_its_name))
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

/// Whether another process has this one's pid now.
pub(in crate::host) fn is_replaced(process: Identity) -> bool {
    identity(process.pid).is_some_and(|holder| holder != process)
}

pub(in crate::host) fn identity(pid: u32) -> Option<Identity> {
    let started = Local.stat(pid)?.started;
    Some(Identity { started, pid })
}

#[cfg(target_os = "linux")]
pub(in crate::host) fn session_of(process: u32) -> Option<u32> {
    Local.stat(process)?.session
}

/// The children of all of a process's threads, as far as they can be read.
pub(in crate::host) fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter();
    let lists = threads
        .flatten()
        .filter_map(|thread| fs::read(thread.ok()?.path().join("children")).ok());
    let pids = |list: Vec<u8>| Vec::from_iter(list.split_str(" ").filter_map(digits::<u32>));
    lists.flat_map(pids).collect()
}

/// Those `suspects` whose environment names the pane.
pub(in crate::host) fn naming(subject: Subject, suspects: &[u32]) -> Vec<u32> {
    super::naming(&Local, subject, suspects)
}

/// The leader of the job in front on the terminal of `process`.
pub(in crate::host) fn leader(process: u32) -> Option<Leader> {
    let pid = Local.stat(process)?.group_in_front?;
    let reader = Reader {
        user: rustix::process::geteuid().as_raw(),
        architecture: std::env::consts::ARCH,
    };
    let leader = super::leader(&Local, pid, reader)?;
    let file = PathBuf::from(format!("/proc/{pid}/exe"));
    let target = fs::read_link(&file).ok();
    let name = target.as_deref().and_then(super::program_name);
    Some(Leader {
        program: name.unwrap_or(leader.program),
        file: Some(file),
        files: open_files(pid),
        ..leader
    })
}

pub(in crate::host) fn open_files(process: u32) -> Option<Vec<PathBuf>> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).ok()?;
    let files: Vec<PathBuf> = descriptors
        .filter_map(|descriptor| fs::read_link(descriptor.ok()?.path()).ok())
        .collect();
    // The folder can be open to a caller who may not follow its links.
    (!files.is_empty()).then_some(files)
}
