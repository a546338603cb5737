//! What the operating system knows of the processes and terminals that tmux names.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::termios::LocalModes;
use tempfile::TempDir;

use crate::base::error::{Error, Result};
use crate::base::text::digits;

pub(crate) fn pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}

/// Whether the process exists, if only as a zombie.
pub(crate) fn exists(process: u32) -> bool {
    pid(process).is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
}

/// Whether the process has ended. In a container nobody may ever reap it.
pub(crate) fn has_ended(process: u32) -> bool {
    !exists(process) || stat_field(process, 0).is_some_and(|state| state == b"Z")
}

/// The leader of the job in front on the terminal of `process`, and its arguments. Needs `/proc`.
pub(crate) fn foreground(process: u32) -> Option<(u32, Vec<Vec<u8>>)> {
    let leader = digits(&stat_field(process, 5)?)?;
    let line = fs::read(format!("/proc/{leader}/cmdline")).ok()?;
    Some((
        leader,
        line.strip_suffix(b"\0")?
            .split(|&byte| byte == 0)
            .map(Vec::from)
            .collect(),
    ))
}

/// The files that a process has open. Needs `/proc`.
pub(crate) fn open_files(process: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{process}/fd"))
        .into_iter()
        .flatten()
        .filter_map(|fd| fs::read_link(fd.ok()?.path()).ok())
}

/// A field of `/proc/PID/stat`, counted from after the name, which may hold anything.
fn stat_field(process: u32, index: usize) -> Option<Vec<u8>> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    let fields = stat.rsplit(|&byte| byte == b')').next()?.trim_ascii();
    fields.split(|&byte| byte == b' ').nth(index).map(Vec::from)
}

/// Whether the process is asleep, and not because it waits for a child. True where `/proc` does not say.
pub(crate) fn is_resting(process: u32) -> bool {
    let waits = fs::read(format!("/proc/{process}/wchan")).is_ok_and(|call| call == b"do_wait");
    !waits && stat_field(process, 0).is_none_or(|state| state == b"S")
}

/// A terminal, as the program in it finds it.
#[derive(Clone, Copy)]
pub(crate) struct Terminal {
    /// It collects whole lines, as it does until a line editor or a full-screen program takes over.
    pub canonical: bool,
    /// It has input that nobody has read yet.
    pub unread: bool,
}

pub(crate) fn terminal(tty: &Path) -> Option<Terminal> {
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let tty = rustix::fs::open(tty, flags, Mode::empty()).ok()?;
    let mut input = [PollFd::new(&tty, PollFlags::IN)];
    rustix::event::poll(&mut input, Some(&Timespec::default())).ok()?;
    Some(Terminal {
        canonical: rustix::termios::tcgetattr(&tty)
            .ok()?
            .local_modes
            .contains(LocalModes::ICANON),
        unread: input[0].revents().contains(PollFlags::IN),
    })
}

/// A folder that only this user can enter, removed on drop.
pub(crate) fn private_dir(parent: &Path) -> Result<TempDir> {
    use std::os::unix::fs::PermissionsExt;
    tempfile::Builder::new()
        .prefix("tmuxkit-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(parent)
        .map_err(|error| Error::unsent(format!("make a folder in {parent:?}"), error))
}

/// Makes a FIFO and opens its reading end, without waiting for a writer.
pub(crate) fn fifo(path: &Path) -> Result<fs::File> {
    #[cfg(not(target_vendor = "apple"))]
    let made = rustix::fs::mkfifoat(rustix::fs::CWD, path, Mode::RUSR | Mode::WUSR)
        .map_err(std::io::Error::from);
    #[cfg(target_vendor = "apple")]
    let made = std::process::Command::new("mkfifo")
        .arg(path)
        .status()
        .map(drop);
    made.and_then(|()| {
        Ok(rustix::fs::open(
            path,
            OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
            Mode::empty(),
        )?)
    })
    .map(fs::File::from)
    .map_err(|error| Error::unsent(format!("make the FIFO {path:?}"), error))
}

pub(crate) fn absolute(what: &'static str, path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::invalid(what, format!("{path:?}: {error}")))
}

/// The directory that tmux's client would report: `$PWD`, to keep its symbolic links, if it is right.
pub(crate) fn working_dir() -> PathBuf {
    let Ok(real) = env::current_dir() else {
        return env::home_dir().unwrap_or_else(|| "/".into());
    };
    let logical = env::var_os("PWD").map(PathBuf::from);
    logical
        .filter(|dir| dir.is_absolute() && fs::canonicalize(dir).is_ok_and(|dir| dir == real))
        .unwrap_or(real)
}

pub(crate) fn can_enter(dir: &Path) -> Result<(), Errno> {
    rustix::fs::access(dir.join("."), rustix::fs::Access::EXEC_OK)
}
