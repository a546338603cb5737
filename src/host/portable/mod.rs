//! Examining processes and terminals with `ps` and `stty`, as on macOS and the BSDs.
//!
//! Each command line here means the same to their `ps` and to procps. OpenBSD and NetBSD take only
//! one pid or terminal at a time, and OpenBSD finds a terminal only by its full path.

mod listing;

use std::env;
use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::census::{Entry, Identity, State, Subject};
use super::far::{Far, Script};
use super::front::{Activity, Front, Leader, Terminal, stranger};
use super::{Host, Output};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use listing::{Listed, words};

const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Runs `ps`. It gives dates in English and in UTC.
fn ps(
    host: &Host,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    deadline: Deadline,
) -> Result<Output> {
    let mut ps = Command::new("ps");
    ps.args(args).env("TZ", "UTC0").stdin(Stdio::null());
    host.run_tool(ps, deadline)
}

/// What `ps` prints of all processes, which is never nothing.
fn whole(output: Output) -> Result<Vec<u8>> {
    if output.status == 0 && !output.stdout.is_empty() {
        return Ok(output.stdout);
    }
    let said = output.stderr.lines().next().unwrap_or_default().as_bstr();
    let status = output.status;
    Err(failed(format!("it exited with {status} and said {said:?}")))
}

fn failed(reason: impl Into<String>) -> Error {
    Error::io("list processes with `ps`", io::Error::other(reason.into()))
}

fn parse(printed: &[u8]) -> Result<Vec<Listed>> {
    let listed: Option<_> = printed.lines().map(Listed::parse).collect();
    listed.ok_or_else(|| failed("it printed a line that could not be read"))
}

fn list_all(host: &Host, deadline: Deadline) -> Result<Vec<Listed>> {
    let args = ["-A"].into_iter().chain(listing::options());
    parse(&whole(ps(host, args, deadline)?)?)
}

/// The arguments that list the processes which `option` selects by `value`.
fn selecting<'a>(option: &'a str, value: &'a OsStr) -> impl Iterator<Item = &'a OsStr> {
    let options = listing::options().map(|option| option.as_ref());
    [option.as_ref(), value].into_iter().chain(options)
}

/// The processes that `ps` has selected, and perhaps others. It fails in silence if it finds none.
/// A complaint may be about a terminal that has just gone, or about `ps` itself, so it is then
/// asked for all.
fn selected(host: &Host, output: &Output) -> Result<Vec<Listed>> {
    if output.status != 0 && !output.stderr.is_empty() {
        return list_all(host, host.limits.step_of(TIME_LIMIT));
    }
    parse(&output.stdout)
}

fn select(host: &Host, option: &str, value: &OsStr) -> Result<Vec<Listed>> {
    let deadline = host.limits.step_of(TIME_LIMIT);
    selected(host, &ps(host, selecting(option, value), deadline)?)
}

/// Every process that the caller may see.
pub(super) fn entries(host: &Host, deadline: Deadline) -> Result<Vec<Entry>> {
    let listed = list_all(host, deadline)?;
    Ok(listed.into_iter().map(|process| process.entry).collect())
}

/// The processes whose arguments hold `socket`, with just what tells a daemon from a client. Many
/// threads may ask this at once, so it keeps little of a long listing.
pub(super) fn mentioning(host: &Host, socket: &Path, deadline: Deadline) -> Result<Vec<Entry>> {
    let columns = ["pid=", "stat=", "tty=", "args="].map(|column| ["-o", column]);
    let args = ["-A", "-ww"].into_iter().chain(columns.concat());
    let printed = whole(ps(host, args, deadline)?)?;
    let has_socket = |line: &&[u8]| line.contains_str(socket.as_os_str().as_bytes());
    let entry = |line: &[u8]| {
        let words = words(line);
        let ([pid, flags, tty], args) = words.split_first_chunk()?;
        let pid = digits(pid)?;
        Some(Entry {
            id: Identity { started: 0, pid },
            session: flags.contains(&b's').then_some(pid),
            terminal: listing::terminal(tty),
            args: args.iter().map(|arg| arg.to_vec()).collect(),
            ..Entry::default()
        })
    };
    let lines = printed.lines().filter(has_socket);
    Ok(lines.filter_map(entry).collect())
}

/// The session of a process on this machine. No column of `ps` has that on every system, and
/// OpenBSD refuses to tell. rustix cannot return the session 0, so never ask of the kernel's own.
#[cfg(not(target_os = "linux"))]
pub(super) fn session_of(process: u32) -> Option<u32> {
    let session = rustix::process::getsid(Some(super::process::to_pid(process)?)).ok()?;
    session.as_raw_pid().try_into().ok()
}

/// On Linux any process may be in the session 0, so the same is read from `/proc`.
#[cfg(target_os = "linux")]
pub(super) use super::procfs::local::session_of;

/// The pids of those `suspects` whose environment names the pane.
pub(super) fn naming(
    host: &Host,
    subject: Subject,
    suspects: &[&Entry],
    deadline: Deadline,
) -> Result<Vec<u32>> {
    // `ps` prints the environment and the arguments as one text, so a process that has the
    // variables among its arguments proves nothing.
    let is_plain = |entry: &&&Entry| !entry.args.iter().any(|arg| arg.starts_with(b"TMUX_PANE="));
    let pids = Vec::from_iter(suspects.iter().filter(is_plain).map(|entry| entry.id.pid));
    if pids.is_empty() {
        return Ok(Vec::new());
    }
    // Only without a dash does `e` ask for the environment on every system. FreeBSD adds it to
    // `command`, and not to `args`.
    let args = ["axeww", "-o", "pid=", "-o", "command="];
    let named = |line: &[u8]| {
        let words = words(line);
        let pid = digits(words.first()?)?;
        (pids.contains(&pid) && subject.is_named_in(&words)).then_some(pid)
    };
    let printed = whole(ps(host, args, deadline)?)?;
    Ok(printed.lines().filter_map(named).collect())
}

pub(super) fn is_zombie(host: &Host, process: u32) -> bool {
    let is_it =
        |Listed { entry, .. }: &Listed| entry.id.pid == process && entry.state == State::Zombie;
    select(host, "-p", process.to_string().as_ref()).is_ok_and(|listed| listed.iter().any(is_it))
}

/// The leader of the job in front on `tty`, which is the terminal of the process `first`.
pub(super) fn leader(host: &Host, first: u32, tty: &Path) -> Result<Option<Leader>> {
    Ok(leader_among(host, first, select(host, "-t", tty.as_ref())?))
}

/// As [`Host::front`], in one round trip.
pub(super) fn far_front(host: &Host, far: &Far, first: u32, tty: &Path) -> Result<Front> {
    // The shell may lead a session, and must not take the terminal for its own. A subshell cannot.
    let script = Script::new(
        r#"export LC_ALL=C TZ=UTC0; (stty -a <"$1") 2>/dev/null; printf '\000'; shift; ps "$@""#,
    );
    let script = selecting("-t", tty.as_ref()).fold(script.arg(tty), Script::arg);
    let output = far.attempt_by("examine a terminal", &script, far.deadline())?;
    let (settings, listing) = output.stdout.split_once_str("\0").unwrap_or_default();
    let terminal = Terminal::from_stty(settings);
    let stdout = listing.into();
    let listed = selected(host, &Output { stdout, ..output })?;
    Ok(Front {
        terminal,
        leader: leader_among(host, first, listed),
        first_files: Vec::new(),
    })
}

fn leader_among(host: &Host, first: u32, mut listed: Vec<Listed>) -> Option<Leader> {
    listed.retain(|process| process.entry.state != State::Zombie);
    let entries = || listed.iter().map(|process| &process.entry);
    let pid = entries().find(|it| it.id.pid == first)?.group_in_front?;
    let in_front = entries().filter(|it| it.group == pid).count();
    let leader = listed.into_iter().find(|it| it.entry.id.pid == pid)?;
    let called = leader.entry.args.first()?;
    Some(Leader {
        pid,
        file: file_of(host, called, &leader.program),
        program: leader.program,
        args_are_words: true,
        stranger: stranger(leader.user, host.user()),
        accompanied: in_front > 1,
        activity: if leader.entry.group_in_front == Some(pid) {
            leader.activity
        } else {
            Activity::Busy
        },
        args: leader.entry.args,
        ..Leader::default()
    })
}

/// The file of `program`, if the name that it was `called` by leads to a file of that name.
fn file_of(host: &Host, called: &[u8], program: &[u8]) -> Option<PathBuf> {
    let called = Path::new(OsStr::from_bytes(
        called.strip_prefix(b"-").unwrap_or(called),
    ));
    // `ps` cuts a long name short.
    if !called.file_name()?.as_bytes().starts_with(program) {
        return None;
    }
    // The far side looks it up when it is needed.
    if host.is_far() {
        return Some(called.into());
    }
    // Joining leaves an absolute path as it is.
    env::split_paths(&env::var_os("PATH")?)
        .map(|dir| dir.join(called))
        .find(|file| file.is_file())
}

pub(super) fn terminal(host: &Host, tty: OwnedFd) -> Result<Option<Terminal>> {
    // No standard program tells this, and `poll` does not work on a terminal on macOS.
    let Ok(waiting) = rustix::io::ioctl_fionread(&tty) else {
        return Ok(None);
    };
    // The terminal goes on stdin, because the flag that names one differs between systems.
    let mut stty = Command::new("stty");
    stty.arg("-a").stdin(tty);
    let output = host.run_tool(stty, host.limits.step_of(TIME_LIMIT))?;
    Ok(
        Terminal::from_stty(&output.stdout).map(|terminal| Terminal {
            unread: waiting > 0,
            ..terminal
        }),
    )
}
