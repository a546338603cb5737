//! A remote machine's processes and terminals.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Remote, lock};
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::text::digits;
use crate::host::front::LARGEST_SEARCHED;
use crate::host::procfs::Procfs;
use crate::host::script::Script;
use crate::host::{
    CallerIdentity, Delivery, Output, Processes, Queue, Recipient, Signal, Terminal,
};

/// Sends each pair of arguments, a signal's name and a recipient. For each it prints what is
/// wrong, if anything, and then a line with `=`. A subshell for each would be too slow for a
/// large tree. Only this form of `kill` suits every shell: dash's `-s` needs a `--`, which
/// BusyBox's refuses. An empty recipient is refused.
const SIGNAL: &str = r#"export LC_ALL=C
while [ $# -gt 0 ]; do
    [ "$2" ] && kill -"$1" "$2" 2>&1 || echo 'it was refused'
    echo =; shift 2
done"#;

/// Prints the lines of the program `$2` that `grep` finds with the further arguments, unless it is
/// larger than `$1`. `grep` need not read anything but text, and BusyBox's stops at each NUL.
const SEARCH: &str = r#"export LC_ALL=C; p=$(command -v -- "$2") && [ -f "$p" ] || exit
[ $(wc -c <"$p") -le "$1" ] && shift 2 && tr -c ' -~' '\n' <"$p" | grep -F "$@""#;

/// Prints what `stty` says when it is asked `$2` of the terminal `$1`, which is nothing if it
/// fails. The shell may lead a session, and must not take the terminal for its own. A subshell
/// cannot.
const STTY: &str = r#"export LC_ALL=C TZ=UTC0; (stty "$2" <"$1") 2>/dev/null; shift 2"#;

/// Prints two digits for the terminal `$1`: whether it has input, and whether somebody is inside a
/// `read` of it. Only Linux tells the second. No standard program can ask either, so without Perl
/// this prints nothing.
pub(super) const QUEUE: &str = r#"perl -e 'use Fcntl; $SIG{TTIN} = "IGNORE";
sysopen TTY, $ARGV[0], O_RDONLY | O_NONBLOCK | O_NOCTTY or exit;
vec($set, fileno TTY, 1) = 1; $count = select $set, undef, undef, 0;
exit if $count < 0; print $count;
exit if $count or $^O ne "linux";
print defined sysread(TTY, $none, 0) ? 0 : $! == 11 ? 1 : ""' "$1" 2>/dev/null"#;

/// Reads what [`QUEUE`] has printed.
pub(super) fn queue_in(printed: &[u8]) -> Queue {
    let digit = |at: usize| printed.get(at).map(|&digit| digit == b'1');
    Queue {
        has_input: digit(0),
        has_a_reader: digit(1),
    }
}

impl Processes for Remote {
    fn procfs(&self) -> Option<&dyn Procfs> {
        self.facts().has_procfs.then_some(self)
    }

    /// A launcher may lead back to this machine, where the socket may even have another path.
    fn may_hold(&self, caller: &CallerIdentity, socket: &Path, pid: u32) -> bool {
        let has_path = self.facts().is_namesake && caller.socket() == Some(socket);
        has_path || caller.server_pid().is_none_or(|callers| callers == pid)
    }

    fn process_exists(&self, process: u32) -> bool {
        // Signal 0 only tests.
        let sent = self.kill(&[("0", process.to_string())], &self.limits);
        !matches!(sent.as_deref(), Ok([Delivery::Gone]))
    }

    fn working_dir_of(&self, process: u32) -> Option<PathBuf> {
        let script = Script::new(r#"p=$(readlink "/proc/$1/cwd") && printf %s "$p""#);
        let dir = self.require("read a link", &script.arg(process.to_string()));
        Some(OsString::from_vec(dir.ok()?).into())
    }

    fn signal_all(&self, batch: &[(Recipient, Signal)]) -> Result<Vec<Delivery>> {
        let word = |recipient: Recipient| match (recipient, recipient.id()) {
            (Recipient::Process(_), Some(id)) => id.as_raw_pid().to_string(),
            (Recipient::Group(_), Some(id)) => format!("-{}", id.as_raw_pid()),
            (_, None) => String::new(),
        };
        let pairs = batch
            .iter()
            .map(|&(to, signal)| (signal.spellings().0, word(to)));
        // Waking a process undoes a stop, so neither a cancel nor the deadline may prevent it.
        let only_wakes = batch.iter().all(|(_, signal)| *signal == Signal::Continue);
        let tidying = only_wakes.then(|| self.limits.tidying());
        self.limits.note_change();
        self.kill(
            &Vec::from_iter(pairs),
            tidying.as_ref().unwrap_or(&self.limits),
        )
    }

    fn mark_in_program(&self, name: &Path, marks: &[&str]) -> Result<Option<usize>> {
        if let Some(&known) = lock(&self.shared.marks).get(name) {
            return Ok(Some(known));
        }
        let script = Script::new(SEARCH)
            .arg(LARGEST_SEARCHED.to_string())
            .arg(name);
        let script = script.args(
            marks
                .iter()
                .flat_map(|it| ["-e", it.trim_end_matches('\0')]),
        );
        let lines = self.attempt("read a program", &script, self.limits.step())?;
        let is_there = |mark: &&str| lines.stdout.contains_str(mark.replace('\0', "\n"));
        let found = marks.iter().position(is_there);
        // A pid in `/proc` may come to mean another program.
        let lasting = found.filter(|_| !name.starts_with("/proc"));
        lock(&self.shared.marks).extend(lasting.map(|found| (name.into(), found)));
        Ok(found)
    }

    fn terminal(&self, tty: &Path) -> Result<Option<Terminal>> {
        let output = self.examine(&Script::new(STTY).arg(tty).arg("-a"))?;
        Ok(Terminal::from_stty(&output.stdout))
    }

    fn queue(&self, tty: &Path) -> Result<Queue> {
        let output = self.examine(&Script::new(QUEUE).arg(tty))?;
        Ok(Queue {
            has_a_reader: None,
            ..queue_in(&output.stdout)
        })
    }

    fn print_on(&self, tty: &Path, text: &str) -> Result<()> {
        let script = Script::new(r#"[ ! -c "$1" ] || (printf %s "$2" >"$1")"#);
        self.require("write to a terminal", &script.arg(tty).arg(text))
            .map(drop)
    }

    fn terminal_size(&self, tty: &Path) -> Option<(u32, u32)> {
        let output = self.examine(&Script::new(STTY).arg(tty).arg("size")).ok()?;
        let (height, width) = output.stdout.trim_ascii().split_once_str(" ")?;
        digits(width).zip(digits(height))
    }

    fn terminal_and_ps(&self, tty: &Path, args: &[&OsStr]) -> Result<(Option<Terminal>, Output)> {
        let script = Script::new(&format!(r#"{STTY}; printf '\000'; ps "$@""#));
        let output = self.examine(&script.arg(tty).arg("-a").args(args))?;
        let (settings, listing) = output.stdout.split_once_str("\0").unwrap_or_default();
        let (terminal, stdout) = (Terminal::from_stty(settings), listing.into());
        Ok((terminal, Output { stdout, ..output }))
    }
}

impl Remote {
    fn examine(&self, script: &Script) -> Result<Output> {
        self.attempt("examine a terminal", script, self.limits.step())
    }

    /// Sends signals in order. Each is a name such as `TERM`, and a pid or a group with a minus.
    fn kill(&self, batch: &[(&str, String)], limits: &Limits) -> Result<Vec<Delivery>> {
        const ACTION: &str = "send signals";
        let script = Script::new(SIGNAL).args(batch.iter().flat_map(|(name, to)| [name, &to[..]]));
        let output = self.attempt(ACTION, &script, limits.step())?;
        let printed = output.stdout.to_str_lossy();
        let deliveries = Vec::from_iter(printed.split_terminator("=\n").map(delivery));
        if deliveries.len() != batch.len() {
            let cut_short = io::Error::new(io::ErrorKind::UnexpectedEof, "no answer came");
            return Err(Error::io(ACTION, cut_short));
        }
        Ok(deliveries)
    }
}

/// What came of a signal, by what [`SIGNAL`] `said` of it.
fn delivery(said: &str) -> Delivery {
    match said {
        "" => Delivery::Delivered,
        _ if said.to_lowercase().contains("no such process") => Delivery::Gone,
        _ => Delivery::Refused(io::Error::new(io::ErrorKind::PermissionDenied, said.trim())),
    }
}
