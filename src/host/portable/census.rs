//! Taking a census with `ps`.

use std::io;
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::host::census::{Entry, Identity, State, Subject};
use crate::host::{Fault, Host};

const OUTPUT_LIMIT: usize = 64 << 20;

/// `lstart` is five words, such as `Mon Jan  5 09:03:07 2026`.
const COLUMNS: [&str; 8] = [
    "pid=", "ppid=", "pgid=", "tpgid=", "stat=", "tty=", "lstart=", "args=",
];

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// Every process that the caller may see.
pub(in crate::host) fn entries(host: &Host, deadline: Deadline) -> Result<Vec<Entry>> {
    let mut ps = Command::new("ps");
    ps.args(["-A", "-ww"])
        .args(COLUMNS.iter().flat_map(|column| ["-o", column]));
    let entries: Option<_> = listing(host, ps, deadline)?.lines().map(parse).collect();
    entries.ok_or_else(|| failed("it printed a line that could not be read"))
}

/// The pids of those `suspects` whose environment names the pane.
pub(in crate::host) fn naming(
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
    // `ps` fails if it finds none of the processes, so it is asked about the daemon too.
    let mut list = subject.daemon.to_string();
    list.extend(pids.iter().map(|pid| format!(",{pid}")));
    // Only without a dash does `e` ask for the environment on every system.
    let mut ps = Command::new("ps");
    ps.args(["eww", "-o", "pid=", "-o", "args=", "-p", &list]);
    let named = |line: &[u8]| {
        let words = Vec::from_iter(words(line));
        let pid = digits(words.first()?)?;
        (pids.contains(&pid) && subject.is_named_in(&words)).then_some(pid)
    };
    Ok(listing(host, ps, deadline)?
        .lines()
        .filter_map(named)
        .collect())
}

/// What `ps` prints, which is never nothing.
fn listing(host: &Host, mut ps: Command, deadline: Deadline) -> Result<Vec<u8>> {
    ps.env("LC_ALL", "C").env("TZ", "UTC0").stdin(Stdio::null());
    match host.run(ps, &[], OUTPUT_LIMIT, deadline) {
        Ok(output) if output.status == 0 && !output.stdout.is_empty() => Ok(output.stdout),
        Ok(output) => Err(failed(format!(
            "it exited with {} and said {:?}",
            output.status,
            output.stderr.trim_ascii().as_bstr()
        ))),
        Err(Fault::Other(Error::Io { cause, .. })) => Err(failed(cause.to_string())),
        Err(Fault::Other(error @ Error::Unreachable { .. })) => Err(error),
        Err(_) => Err(deadline.unless_cancelled(failed("it did not finish"))),
    }
}

fn failed(reason: impl Into<String>) -> Error {
    Error::io("list processes with `ps`", io::Error::other(reason.into()))
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

fn parse(line: &[u8]) -> Option<Entry> {
    let mut words = words(line);
    let pid = digits(words.next()?)?;
    let parent = digits(words.next()?)?;
    let group = digits(words.next()?).unwrap_or_default();
    let group_in_front = digits(words.next()?).filter(|&group| group != 0);
    let state = match words.next()? {
        // On Linux, `l` shows that other threads still run.
        [b'Z' | b'X', flags @ ..] if !flags.contains(&b'l') => State::Zombie,
        [b'T' | b't', ..] => State::Stopped,
        _ => State::Running,
    };
    let terminal = Some(words.next()?).filter(|name| !matches!(*name, b"?" | b"??" | b"-"));
    // Some systems forget when a zombie started.
    let started = start_time(&mut words).or((state == State::Zombie).then_some(0))?;
    Some(Entry {
        id: Identity { started, pid },
        parent,
        group,
        terminal: terminal.map(Vec::from),
        group_in_front,
        state,
        args: words.map(Vec::from).collect(),
        ..Entry::default()
    })
}

/// Reads the words of `lstart` as a number whose digits are `YYYYMMDDhhmmss`.
fn start_time<'a>(words: &mut impl Iterator<Item = &'a [u8]>) -> Option<u64> {
    let _weekday = words.next()?;
    let month = words.next()?;
    let (month, _) = (1..)
        .zip(MONTHS)
        .find(|(_, name)| name.as_bytes() == month)?;
    let day: u8 = digits(words.next()?)?;
    let time: u32 = digits(&words.next()?.replace(":", ""))?;
    let year: u16 = digits(words.next()?)?;
    let date = (u64::from(year) * 100 + month) * 100 + u64::from(day);
    Some(date * 1_000_000 + u64::from(time))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_read_as_linux_and_macos_list_it() {
        for (line, terminal) in [
            (
                "  8  7  8  9 Ss   pts/3    Mon Jan  5 09:03:07 2026 sh -i",
                "pts/3",
            ),
            (
                "8 7 8 9 Ss ttys003 Mon Jan  5 09:03:07 2026     sh -i",
                "ttys003",
            ),
        ] {
            let shell = Entry {
                id: Identity {
                    started: 20_260_105_090_307,
                    pid: 8,
                },
                parent: 7,
                group: 8,
                terminal: Some(terminal.into()),
                group_in_front: Some(9),
                args: vec!["sh".into(), "-i".into()],
                ..Entry::default()
            };
            assert_eq!(parse(line.as_bytes()), Some(shell), "{line}");
        }
    }

    #[test]
    fn only_a_process_with_no_thread_left_is_a_zombie() {
        for (line, state) in [
            ("8 7 8 0 Z ?? - <defunct>", State::Zombie),
            ("8 7 8 -1 Zsl ? Mon Jan 5 09:03:07 2026 [a]", State::Running),
            ("8 7 8 0 T - Mon Jan 5 09:03:07 2026 a", State::Stopped),
        ] {
            let entry = parse(line.as_bytes()).unwrap();
            assert_eq!((entry.state, entry.terminal), (state, None), "{line}");
        }
        assert_eq!(parse(b"8 7 8 0 S ?? yesterday sh"), None);
    }
}
