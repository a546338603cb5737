//! Another machine's `/proc`. Each question copies the files that it needs, in one round trip.
//!
//! `head` prints any number of files from one process, each under a heading that holds its path. A
//! process can put such a heading in its own arguments. So each copy spells `/proc` in a new,
//! random way, as in `/proc/.///././`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::{DELETED, Proc, Reader, Stat};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::random::random;
use crate::base::text::digits;
use crate::host::census::{Entry, Subject};
use crate::host::far::{Far, Script};
use crate::host::front::{Front, Leader, Terminal};

const ACTION: &str = "read the processes in /proc";

/// Defines `tk_copy FILE...`, which prints files of `/proc`. `head`'s own comes last, to show that
/// it got to the end.
const COPY: &str = r#"at=$1; shift; cd /proc || exit
tk_copy() { echo; head -n 999999999 $(printf "$at%s " "$@" self/comm); }"#;

/// Prints the files `$1` of the processes `$2`, which may be a pattern.
const EACH: &str = r#"names=$1; set -- $2
for name in $names; do tk_copy $(printf "%s/$name " "$@") || :; done"#;

/// Prints the terminal `$1`, and then the pid, the program and the files of whatever is in front on
/// the terminal of the process `$2`.
const FRONT: &str = r#"(stty -a <"$1"); printf '\000'
last=; while read -r line; do last=$line; done <"$2/stat"
set -- ${last##*") "}; p=${6-0}
printf '%s\000' "$p"; readlink "./$p/exe"; printf '\000'
children=; read -r children <"./$p/task/$p/children"
set -- $p/wchan $p/syscall $p/stat $p/cmdline $p/status $p/task/$p/children
tk_copy "$@" $(for child in $children; do echo $child/stat; done) || :"#;

/// Prints the files of each process whose name [suits a daemon](super::local::daemons).
/// Its link to a program shows that it lives, and that the caller may act on it.
const DAEMONS: &str = r#"set --
for p in [0-9]*; do
    [ -e $p/exe ] && read -r name <$p/comm || continue
    case $name in *tmux* | *': server') set -- "$@" $p/stat $p/cmdline; esac
done
tk_copy "$@" || :"#;

/// Some files of a `/proc`, by pid and name.
#[derive(Debug, Default, PartialEq)]
struct Copied(BTreeMap<(u32, String), Vec<u8>>);

/// A path to `/proc`, with a slash at its end, that no process can have guessed.
struct Spelling(String);

impl Spelling {
    fn new() -> Self {
        let bits = random();
        let steps = (0..32).map(|bit| if bits >> bit & 1 == 0 { "/" } else { "./" });
        Self(String::from_iter(["/proc/"].into_iter().chain(steps)))
    }

    /// A script in which `body` can call `tk_copy`.
    fn script(&self, body: &str) -> Script {
        Script::new(&format!("export LC_ALL=C; {COPY}\n{body}")).arg(&self.0)
    }

    /// Reads what `runs` calls of `tk_copy` have printed. `None` unless each got to its end.
    fn parse(&self, printed: &[u8], runs: usize) -> Option<Copied> {
        let mut copied = Copied::default();
        let mut ended = 0;
        for part in printed.split_str(&format!("\n==> {}", self.0)).skip(1) {
            let (path, contents) = part.split_once_str(" <==\n")?;
            let (pid, name) = path.split_once_str("/")?;
            match digits(pid) {
                Some(pid) => drop(
                    copied
                        .0
                        .insert((pid, name.to_str().ok()?.into()), contents.into()),
                ),
                None => ended += 1,
            }
        }
        (ended == runs).then_some(copied)
    }

    /// As [`parse`](Self::parse). What the script `said` gives the reason for an error.
    fn read(&self, printed: &[u8], said: &[u8], runs: usize) -> Result<Copied> {
        self.parse(printed, runs).ok_or_else(|| {
            let last_words = said.lines().next_back().unwrap_or_default().as_bstr();
            let reason = format!("`head` did not finish, and said {last_words:?}");
            Error::io(ACTION, io::Error::other(reason))
        })
    }
}

impl Proc for Copied {
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        self.0.get(&(pid, name.into())).cloned()
    }
}

impl Copied {
    /// The files `names` of `processes`, which are pids or a pattern.
    fn of(far: &Far, processes: &str, names: &[&str], deadline: Deadline) -> Result<Self> {
        let at = Spelling::new();
        let script = at.script(EACH).arg(names.join(" ")).arg(processes);
        let output = far.attempt_by(ACTION, &script, deadline)?;
        at.read(&output.stdout, &output.stderr, names.len())
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let entry = |(&(pid, _), stat): (&(u32, String), &Vec<u8>)| {
            let command_line = self.read(pid, "cmdline").unwrap_or_default();
            Some(Stat::parse(stat)?.into_entry(pid, &command_line))
        };
        // A process that ends between the opening and the reading of its file leaves that empty.
        let stats = (self.0.iter()).filter(|((_, name), stat)| name == "stat" && !stat.is_empty());
        let entries: Option<_> = stats.map(entry).collect();
        entries.ok_or_else(|| Error::io(ACTION, io::ErrorKind::InvalidData))
    }
}

pub(in crate::host) fn is_zombie(far: &Far, process: u32) -> bool {
    let copied = Copied::of(far, &process.to_string(), &["stat"], far.deadline());
    copied.is_ok_and(|copied| super::is_zombie(&copied, process))
}

/// Every process that the caller may see.
pub(in crate::host) fn entries(far: &Far, deadline: Deadline) -> Result<Vec<Entry>> {
    Copied::of(far, "[0-9]*", &["stat", "cmdline"], deadline)?.entries()
}

/// The processes that may be tmux daemons.
pub(in crate::host) fn daemons(far: &Far, deadline: Deadline) -> Result<Vec<Entry>> {
    let at = Spelling::new();
    let output = far.attempt_by(ACTION, &at.script(DAEMONS), deadline)?;
    at.read(&output.stdout, &output.stderr, 1)?.entries()
}

/// Those `suspects` whose environment names the pane.
pub(in crate::host) fn naming(
    far: &Far,
    subject: Subject,
    suspects: &[u32],
    deadline: Deadline,
) -> Result<Vec<u32>> {
    let pids = Vec::from_iter(suspects.iter().chain([&subject.daemon]).map(u32::to_string));
    let copied = Copied::of(far, &pids.join(" "), &["environ", "cgroup"], deadline)?;
    Ok(super::naming(&copied, subject, suspects))
}

/// As [`Host::front`](crate::host::Host::front).
pub(in crate::host) fn front(far: &Far, first: u32, tty: &Path) -> Result<Front> {
    let at = Spelling::new();
    let script = at.script(FRONT).arg(tty).arg(first.to_string());
    let output = far.attempt_by(ACTION, &script, far.deadline())?;
    let mut parts = output.stdout.splitn_str(4, "\0");
    let [settings, pid, target, files] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let copied = at.read(files, &output.stderr, 1)?;

    let reader = Reader {
        user: far.facts.user,
        architecture: &far.facts.architecture,
    };
    let target = target.strip_suffix(b"\n").map(OsStr::from_bytes);
    let with_program = |leader: Leader| Leader {
        program: (target.map(Path::new).and_then(super::program_name)).unwrap_or(leader.program),
        file: (target.filter(|file| !file.as_bytes().ends_with(DELETED))).map(Into::into),
        ..leader
    };
    let leader = digits(pid).and_then(|pid| super::leader(&copied, pid, reader));
    Ok(Front {
        terminal: Terminal::from_stty(settings),
        leader: leader.map(with_program),
        first_files: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_copied_byte_for_byte_and_only_to_their_end() {
        let at = Spelling("/proc/.//".into());
        let printed = b"\n==> /proc/.//7/cmdline <==\na\0\n==> /proc/8/stat <==\n\0\
            \n==> /proc/.//7/wchan <==\n\n==> /proc/.//self/comm <==\nhead\n";
        let files = [
            (
                (7, "cmdline".into()),
                b"a\0\n==> /proc/8/stat <==\n\0".into(),
            ),
            ((7, "wchan".into()), Vec::new()),
        ];
        assert_eq!(at.parse(printed, 1), Some(Copied(files.into())));
        assert_eq!(at.parse(printed, 2), None);
        assert_eq!(at.parse(b"", 1), None);
    }
}
