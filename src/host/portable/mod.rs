//! Examining processes and terminals with `ps` and `stty`, as on macOS and the BSDs.

mod census;

use std::env;
use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::Host;
use super::far::Far;
use super::front::{Activity, Front, Leader, Terminal, stranger};
use crate::base::deadline::Deadline;
use crate::base::text::digits;
pub(super) use census::{entries, naming};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const OUTPUT_LIMIT: usize = 4 << 20;

/// What `ps` is asked for. Each gets an option of its own, because some take all that follows an
/// `=` for a heading. The arguments come last, since they hold spaces.
const COLUMNS: [&str; 8] = [
    "pid=", "pgid=", "tpgid=", "uid=", "stat=", "wchan=", "ucomm=", "args=",
];

/// What `ps` says of a process.
#[derive(Debug, PartialEq)]
struct Listed {
    pid: u32,
    group: u32,
    /// The process group that is in front on its terminal.
    group_in_front: Option<u32>,
    user: u32,
    zombie: bool,
    activity: Activity,
    program: Vec<u8>,
    args: Vec<Vec<u8>>,
}

impl Listed {
    /// The processes that `option` selects by `value`.
    fn all(host: &Host, option: &str, value: impl AsRef<OsStr>) -> Option<Vec<Self>> {
        let mut ps = Command::new("ps");
        ps.args(["-ww", option])
            .arg(value)
            .args(COLUMNS.iter().flat_map(|column| ["-o", column]))
            .stdin(Stdio::null());
        Some(ask(host, ps)?.lines().filter_map(Self::parse).collect())
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let mut words = line.fields_with(|letter| letter.is_ascii_whitespace());
        let pid = digits(words.next()?)?;
        let group = digits(words.next()?)?;
        let group_in_front = digits(words.next()?).filter(|&group| group != 0);
        // macOS gives `nobody` as -2.
        let user = digits(words.next()?).unwrap_or(u32::MAX);
        let state = *words.next()?.first()?;
        let channel = words.next()?;
        Some(Self {
            pid,
            group,
            group_in_front,
            user,
            zombie: state == b'Z',
            // A process that has slept for long is `I`, for idle, on macOS and the BSDs.
            activity: match state {
                b'S' | b'I' => Activity::sleeping_in(channel),
                _ => Activity::Busy,
            },
            program: words.next()?.into(),
            args: words.map(Vec::from).collect(),
        })
    }

    /// The program's file, if its first argument leads to a file of the name that `ps` gives.
    fn file(&self, host: &Host) -> Option<PathBuf> {
        let called = self.args.first()?;
        let called = Path::new(OsStr::from_bytes(
            called.strip_prefix(b"-").unwrap_or(called),
        ));
        // `ps` cuts a long name short.
        if !called.file_name()?.as_bytes().starts_with(&self.program) {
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
}

/// What `command` prints, if it succeeds.
fn ask(host: &Host, mut command: Command) -> Option<Vec<u8>> {
    command.env("LC_ALL", "C");
    let output = host
        .run(command, &[], OUTPUT_LIMIT, Deadline::after(TIME_LIMIT))
        .ok()?;
    (output.status == 0).then_some(output.stdout)
}

pub(super) fn is_zombie(host: &Host, process: u32) -> bool {
    Listed::all(host, "-p", process.to_string())
        .is_some_and(|listed| listed.iter().any(|process| process.zombie))
}

/// The leader of the job in front on `tty`, which is the terminal of the process `first`.
pub(super) fn leader(host: &Host, first: u32, tty: &Path) -> Option<Leader> {
    leader_among(host, first, Listed::all(host, "-t", name_of(tty))?)
}

/// A terminal's name for `ps`.
fn name_of(tty: &Path) -> &Path {
    tty.strip_prefix("/dev").unwrap_or(tty)
}

/// As [`Host::front`], in one round trip.
pub(super) fn far_front(
    host: &Host,
    far: &Far,
    first: Option<u32>,
    tty: Option<&Path>,
) -> Option<Front> {
    let mut options = vec!["-ww", "-t", name_of(tty?).to_str()?];
    options.extend(COLUMNS.iter().flat_map(|column| ["-o", column]));
    let (settings, listing) = far.examine_terminal(tty?, &options)?;
    let listed = listing.lines().filter_map(Listed::parse).collect();
    Some(Front {
        terminal: far_terminal(&settings),
        leader: first.and_then(|first| leader_among(host, first, listed)),
        first_files: Vec::new(),
    })
}

/// No program tells of unread input. A shell that has some is awake, though, and `ps` shows that.
pub(super) fn far_terminal(settings: &[u8]) -> Option<Terminal> {
    read_settings(settings, false)
}

fn leader_among(host: &Host, first: u32, mut listed: Vec<Listed>) -> Option<Leader> {
    listed.retain(|process| !process.zombie);
    let first = listed.iter().find(|process| process.pid == first)?;
    let pid = first.group_in_front?;
    let in_front = listed.iter().filter(|process| process.group == pid).count();
    let leader = listed.into_iter().find(|process| process.pid == pid)?;
    Some(Leader {
        pid,
        file: leader.file(host),
        program: leader.program,
        args: leader.args,
        args_are_words: true,
        stranger: stranger(leader.user, host.user()),
        accompanied: in_front > 1,
        activity: if leader.group_in_front == Some(pid) {
            leader.activity
        } else {
            Activity::Busy
        },
        ..Leader::default()
    })
}

pub(super) fn terminal(host: &Host, tty: OwnedFd) -> Option<Terminal> {
    // No standard program tells this, and `poll` does not work on a terminal on macOS.
    let unread = rustix::io::ioctl_fionread(&tty).ok()? > 0;
    // The terminal goes on stdin, because the flag that names one differs between systems.
    let mut stty = Command::new("stty");
    stty.arg("-a").stdin(tty);
    read_settings(&ask(host, stty)?, unread)
}

/// Reads what `stty -a` prints.
fn read_settings(settings: &[u8], unread: bool) -> Option<Terminal> {
    Some(Terminal {
        canonical: mode(settings, "icanon")?,
        echoes: mode(settings, "echo")?,
        signals: mode(settings, "isig")?,
        maps_return: mode(settings, "icrnl")?,
        maps_line_feed: mode(settings, "inlcr")?,
        unread,
    })
}

/// Whether the output of `stty -a` has the mode `name` on, or `None` if it does not mention it.
fn mode(settings: &[u8], name: &str) -> Option<bool> {
    settings
        .fields_with(|letter| letter.is_ascii_whitespace())
        .find_map(|word| match word.strip_prefix(b"-") {
            Some(off) => (off == name.as_bytes()).then_some(false),
            None => (word == name.as_bytes()).then_some(true),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(line: &str) -> Listed {
        Listed::parse(line.as_bytes()).expect("the line parses")
    }

    #[test]
    fn a_shell_that_reads_its_terminal_is_listed_on_every_system() {
        for (line, activity) in [
            ("  8 8 8 501 Ss+  wait_w bash -bash", Activity::Listening),
            ("8 8 8 501 S+   -      bash -bash", Activity::Asleep),
            ("8 8 8 501 Is+ ttyin bash -bash", Activity::Listening),
        ] {
            let shell = Listed {
                pid: 8,
                group: 8,
                group_in_front: Some(8),
                user: 501,
                zombie: false,
                activity,
                program: b"bash".into(),
                args: vec![b"-bash".into()],
            };
            assert_eq!(listed(line), shell, "{line}");
        }
    }

    #[test]
    fn a_process_that_runs_or_waits_for_another_is_busy() {
        for doing in [
            "R+ -",
            "S+ do_wai",
            "S+ do_wait",
            "I+ wait",
            "S+ pipe_r",
            "S+ anon_p",
            "I+ piperd",
            "T -",
        ] {
            let process = listed(&format!("7 7 7 0 {doing} sh sh"));
            assert_eq!(process.activity, Activity::Busy, "{doing}");
        }
    }

    #[test]
    fn a_zombie_has_no_terminal() {
        for line in ["7 7 -1 0 Zs - sh <defunct>", "7 7 0 0 Z - sh <defunct>"] {
            assert!(listed(line).zombie, "{line}");
            assert_eq!(listed(line).group_in_front, None, "{line}");
        }
    }

    #[test]
    fn a_line_that_is_cut_short_says_nothing() {
        assert_eq!(Listed::parse(b""), None);
        assert_eq!(Listed::parse(b"8 8 8 0 S+"), None);
    }

    #[test]
    fn modes_are_read_as_whole_words() {
        assert_eq!(mode(b"isig icanon iexten echo", "icanon"), Some(true));
        assert_eq!(
            mode(b"lflags: -icanon isig\n\t-echo", "icanon"),
            Some(false)
        );
        assert_eq!(mode(b"echoe -echonl", "echo"), None);
    }
}
