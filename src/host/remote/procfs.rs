//! Another machine's `/proc`. Each question copies the files that it needs, in one round trip.
//!
//! `head` prints any number of files from one process, each under a heading that holds its path. A
//! process can put such a heading in its own arguments. So each copy spells `/proc` in a new,
//! random way, as in `/proc/.///././`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Mutex;

use bstr::ByteSlice;

use super::Remote;
use super::chain::Chain;
use super::process::{QUEUE, queue_in};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::random::random;
use crate::base::text::digits;
use crate::host::procfs::{self, DELETED, Descriptors, Proc, Procfs, Stat};
use crate::host::script::Script;
use crate::host::shell::Place;
use crate::host::{Entry, Front, Joined, Leader, Machine, Output, Readers, Terminal};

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

/// Prints the files of each process whose name [suits a daemon](Procfs::daemons).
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
            let name = name.to_str().ok()?.into();
            match digits(pid) {
                Some(pid) => drop(copied.0.insert((pid, name), contents.into())),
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
    fn of(remote: &Remote, processes: &str, names: &[&str], deadline: Deadline) -> Result<Self> {
        let at = Spelling::new();
        let script = at.script(EACH).arg(names.join(" ")).arg(processes);
        let output = remote.attempt(ACTION, &script, deadline)?;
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

/// Some files, and the descriptors that are one terminal, each as `PID/fd/NUMBER`.
struct Around<'a> {
    copied: Copied,
    terminals: BTreeSet<&'a [u8]>,
    /// The machine, if a process's memory is worth a round trip.
    remote: Option<&'a Remote>,
}

impl Proc for Around<'_> {
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        self.copied.read(pid, name)
    }
}

impl Descriptors for Around<'_> {
    fn list(&self, pid: u32, folder: &str) -> Vec<u32> {
        // `0` is the character after the slash.
        let within = (pid, format!("{folder}/"))..(pid, format!("{folder}0"));
        let names = self.copied.0.range(within).map(|((_, name), _)| name);
        let numbers = names.filter_map(|name| name.split('/').nth(1)?.parse().ok());
        Vec::from_iter(BTreeSet::from_iter(numbers))
    }

    fn is_the_terminal(&self, pid: u32, descriptor: u32) -> bool {
        (self.terminals).contains(format!("{pid}/fd/{descriptor}").as_bytes())
    }

    fn peek(&self, pid: u32, address: u64, length: usize) -> Option<Vec<u8>> {
        let its = format!("{pid}/");
        let has_the_terminal = self.terminals.iter().any(|it| it.starts_with_str(&its));
        let remote = self.remote.filter(|_| has_the_terminal)?;
        let script = Script::new(r#"dd if="/proc/$1/mem" bs=1 skip="$2" count="$3" 2>/dev/null"#);
        let script = script.args([pid.into(), address, length as u64].map(|it| it.to_string()));
        let output = remote.attempt(ACTION, &script, remote.limits().step());
        Some(output.ok()?.stdout).filter(|bytes| bytes.len() == length)
    }
}

impl Remote {
    /// Reads what [`FRONT`] has printed.
    fn front_in(&self, output: &Output, at: &Spelling) -> Result<Front> {
        let mut parts = output.stdout.splitn_str(4, "\0");
        let [settings, pid, exe, files] = [(); 4].map(|()| parts.next().unwrap_or_default());
        let copied = at.read(files, &output.stderr, 1)?;

        let exe = exe.strip_suffix(b"\n");
        let as_path = |bytes| Path::new(OsStr::from_bytes(bytes));
        let file = exe.filter(|exe| !exe.ends_with(DELETED)).map(as_path);
        let file = file.map(Path::to_owned);
        let (user, processor) = (self.user(), &self.facts().architecture);
        let leader = |pid| procfs::leader(&copied, pid, exe.map(as_path), user, processor);
        let leader = digits(pid).and_then(leader);
        Ok(Front {
            terminal: Terminal::from_stty(settings),
            leader: leader.map(|leader| Leader { file, ..leader }),
            first_files: Vec::new(),
        })
    }
}

impl Procfs for Remote {
    fn entries(&self, deadline: Deadline) -> Result<Vec<Entry>> {
        Copied::of(self, "[0-9]*", &["stat", "cmdline"], deadline)?.entries()
    }

    fn daemons(&self, deadline: Deadline) -> Result<Vec<Entry>> {
        let at = Spelling::new();
        let output = self.attempt(ACTION, &at.script(DAEMONS), deadline)?;
        at.read(&output.stdout, &output.stderr, 1)?.entries()
    }

    fn files(&self, pids: &[u32], names: &[&str], deadline: Deadline) -> Result<Box<dyn Proc>> {
        let pids = Vec::from_iter(pids.iter().map(u32::to_string)).join(" ");
        Ok(Box::new(Copied::of(self, &pids, names, deadline)?))
    }

    fn front(&self, first: u32, tty: &Path) -> Result<Front> {
        let at = Spelling::new();
        let script = at.script(FRONT).arg(tty).arg(first.to_string());
        let output = self.attempt(ACTION, &script, self.limits().step())?;
        self.front_in(&output, &at)
    }

    fn fronts_around(&self, first: u32, tty: &Path, call: Joined) -> Option<Vec<Front>> {
        let (at, by) = (Spelling::new(), self.limits().step());
        let script = || at.script(FRONT).arg(tty).arg(first.to_string());
        let link = Some(self.last_link()).filter(|link| link.has_an_idle_shell())?;
        let loan = Mutex::new(link.lend(by).ok()?);
        let mut chain = Chain::new(&loan, ACTION, (script(), Place::Subshell));
        chain.after = Some(script());
        // Its caller has the result.
        let _ = call(&chain);
        let read = |output: Output| self.front_in(&output, &at).ok();
        Some(chain.into_outputs().into_iter().map_while(read).collect())
    }

    fn readers(&self, first: u32, tty: &Path) -> Result<Readers> {
        let at = Spelling::new();
        let body = format!("{QUEUE}; printf '\\000'\n{}", include_str!("readers.sh"));
        let script = at.script(&body).arg(tty).arg(first.to_string());
        let output = self.attempt(ACTION, &script, self.limits().step())?;
        let mut parts = output.stdout.splitn_str(5, "\0");
        let [queue, group, terminals, files, settings] =
            [(); 5].map(|()| parts.next().unwrap_or_default());
        let terminal = Terminal::from_stty(settings);
        let around = Around {
            // Out of line mode, any wait for descriptors counts as one for keys.
            remote: terminal.is_some_and(|it| it.canonical).then_some(self),
            copied: at.read(files, &output.stderr, 1)?,
            terminals: terminals.split_str(" ").collect(),
        };
        let threads = |group| procfs::threads(&around, first, group, &self.facts().architecture);
        Ok(Readers {
            terminal,
            queue: queue_in(queue),
            group: digits(group),
            threads: digits(group).map(threads).unwrap_or_default(),
        })
    }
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
