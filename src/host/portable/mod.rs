//! Examining processes and terminals with `ps` and `stty`, as on macOS and the BSDs.
//!
//! Each command line here means the same to their `ps` and to procps. OpenBSD and NetBSD take only
//! one pid or terminal at a time, and OpenBSD finds a terminal only by its full path.

mod listing;

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use super::front::stranger;
use super::step::PROBE_TIME;
use super::{Activity, Entry, Front, Host, Leader, Output, Readers, State, Subject};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use listing::{Listed, words};

/// A `ps` that gives dates in UTC.
pub(super) fn ps(args: &[impl AsRef<OsStr>]) -> Command {
    let mut ps = Command::new("ps");
    ps.args(args).env("TZ", "UTC0").stdin(Stdio::null());
    ps
}

/// What `ps` prints of all processes, which is never nothing.
fn whole(host: &Host, args: &[impl AsRef<OsStr>], deadline: Deadline) -> Result<Vec<u8>> {
    let output = host.run_tool(ps(args), deadline)?;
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

/// Reads the lines that hold `text`. Many threads may search a long listing at once, so the others
/// are not kept.
fn parse(printed: &[u8], text: &[u8]) -> Result<Vec<Listed>> {
    let lines = printed.lines().filter(|line| line.contains_str(text));
    let listed: Option<_> = lines.map(Listed::parse).collect();
    listed.ok_or_else(|| failed("it printed a line that could not be read"))
}

fn list_all(host: &Host, text: &[u8], deadline: Deadline) -> Result<Vec<Listed>> {
    parse(
        &whole(host, &listing::options(&["-A".as_ref()]), deadline)?,
        text,
    )
}

/// The processes that `ps` has selected, and perhaps others. It fails in silence if it finds none.
/// A complaint may be about a terminal that has just gone, or about `ps` itself, so it is then
/// asked for all.
fn selected(host: &Host, output: &Output) -> Result<Vec<Listed>> {
    if output.status != 0 && !output.stderr.is_empty() {
        return list_all(host, b"", host.limits().step_of(PROBE_TIME));
    }
    parse(&output.stdout, b"")
}

/// Every process that the caller may see, and whose line in a listing holds `text`.
pub(super) fn entries(host: &Host, text: &[u8], deadline: Deadline) -> Result<Vec<Entry>> {
    let listed = list_all(host, text, deadline)?;
    Ok(listed.into_iter().map(|process| process.entry).collect())
}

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
    let printed = whole(host, &args, deadline)?;
    Ok(printed.lines().filter_map(named).collect())
}

/// One process, if it can be examined.
pub(super) fn entry(host: &Host, process: u32) -> Option<Entry> {
    let pid = process.to_string();
    let ps = ps(&listing::options(&["-p".as_ref(), pid.as_ref()]));
    let output = host.run_tool(ps, host.limits().step_of(PROBE_TIME));
    let listed = output.and_then(|output| selected(host, &output)).ok()?;
    let mut entries = listed.into_iter().map(|listed| listed.entry);
    entries.find(|entry| entry.id.pid == process)
}

/// As [`Host::front`].
pub(super) fn front(host: &Host, first: u32, tty: &Path) -> Result<Front> {
    let args = listing::options(&["-t".as_ref(), tty.as_ref()]);
    let (terminal, output) = host.terminal_and_ps(tty, &args)?;
    Ok(Front {
        terminal,
        leader: leader_among(host, first, selected(host, &output)?),
        first_files: Vec::new(),
    })
}

/// As [`Host::readers`].
pub(super) fn readers(host: &Host, first: u32, tty: &Path) -> Result<Readers> {
    let queue = host.queue(tty)?;
    let args = listing::options(&["-t".as_ref(), tty.as_ref()]);
    let output = host.run_tool(ps(&args), host.limits().step_of(PROBE_TIME))?;
    let (listed, terminal) = (selected(host, &output)?, host.terminal(tty)?);
    let live = || listed.iter().filter(|it| it.entry.state != State::Zombie);
    let first = live().find(|it| it.entry.id.pid == first);
    let group = first.and_then(|it| it.entry.group_in_front);
    let in_front = live().filter(|it| Some(it.entry.group) == group);
    Ok(Readers {
        terminal,
        queue,
        group,
        threads: in_front.map(|it| (it.entry.id.pid, it.doing)).collect(),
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
        file: file_of(called, &leader.program),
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

/// The name that a process was `called` by, if that can lead to the file of its `program`.
pub(super) fn file_of(called: &[u8], program: &[u8]) -> Option<PathBuf> {
    let called = called.strip_prefix(b"-").unwrap_or(called);
    let called = Path::new(OsStr::from_bytes(called));
    // `ps` cuts a long name short.
    let is_its = called.file_name()?.as_bytes().starts_with(program);
    is_its.then(|| called.into())
}
