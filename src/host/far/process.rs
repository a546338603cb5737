//! Processes and terminals on the far side.

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use bstr::ByteSlice;

use super::launcher::Purpose;
use super::{Far, Script, Shell, explain};
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::host::child::Reaped;
use crate::host::{Delivery, Fault, Host, Output};

const BRIEFING: &str = "brief the test server's watchdog";

/// Sends each pair of arguments, a signal's name and a recipient. For each it prints what `kill`
/// said, and then the outcome on a line of its own. A subshell for each would be too slow for a
/// large tree. Only this form of `kill` suits every shell: dash's `-s` needs a `--`, which BusyBox's
/// refuses.
const SIGNAL: &str = r#"export LC_ALL=C
while [ $# -gt 0 ]; do
    if kill -"$1" "$2" 2>&1; then echo sent; else echo; echo refused; fi
    shift 2
done"#;

/// Ends a test server's daemon and removes its folder when its shell ends, as that does when it is
/// dropped, this process dies or the connection is lost.
#[derive(Debug)]
pub(in crate::host) struct Undertaker {
    far: Arc<Far>,
    shell: Shell,
}

/// Ends a process if this one dies first. Dropping it calls that off.
struct Escort {
    /// First, so that it is killed before its stdin closes.
    _process: Reaped,
    _stdin: PipeWriter,
}

impl Escort {
    fn of(process: u32) -> Result<Self> {
        let failed = |error| Error::io("start the launcher's warden", error);
        let (reader, stdin) = io::pipe().map_err(failed)?;
        let mut sh = Command::new("/bin/sh");
        sh.args(["-c", r#"read -r _; kill "$0""#, &process.to_string()]);
        Ok(Self {
            _process: Reaped(sh.process_group(0).stdin(reader).spawn().map_err(failed)?),
            _stdin: stdin,
        })
    }
}

impl Far {
    /// Sends signals in order. Each is a name such as `TERM`, and a pid or a group with a minus.
    pub fn signal_all(&self, batch: &[(&str, String)]) -> Vec<Delivery> {
        let add =
            |script: Script, (name, recipient): &(&str, String)| script.arg(name).arg(recipient);
        let script = batch.iter().fold(Script::new(SIGNAL), add);
        let printed = self.require("send signals", &script);
        let mut lines = printed.as_deref().unwrap_or_default().lines();
        let delivery = |_| match (next_delivery(&mut lines), &printed) {
            (Some(delivery), _) => delivery,
            (None, Err(error)) => Delivery::Refused(io::Error::other(error.clone())),
            (None, Ok(_)) => Delivery::Refused(io::ErrorKind::UnexpectedEof.into()),
        };
        batch.iter().map(delivery).collect()
    }

    /// Whether the process is known to have gone. Signal 0 only tests.
    pub fn has_gone(&self, process: u32) -> bool {
        let sent = self.signal_all(&[("0", process.to_string())]);
        matches!(sent[..], [Delivery::Gone])
    }

    /// The target of the link to a process's directory, where there is one.
    pub fn working_dir_of(&self, process: u32) -> Option<Vec<u8>> {
        let script = Script::new(r#"p=$(readlink "/proc/$1/cwd") && printf %s "$p""#);
        let script = script.arg(process.to_string());
        self.facts
            .is_linux
            .then(|| self.require("ask", &script).ok())?
    }

    /// What `stty` prints when it is asked `what` of `tty`, which is nothing if it fails.
    pub fn stty(&self, tty: &Path, what: &str) -> Result<Vec<u8>> {
        // The shell may lead a session, and must not take the terminal for its own. A subshell
        // cannot.
        let script = Script::new(r#"export LC_ALL=C; (stty "$2" <"$1")"#);
        let script = script.arg(tty).arg(what);
        Ok(self.attempt("examine a terminal", &script)?.stdout)
    }

    pub fn terminal_size(&self, tty: &Path) -> Option<(u32, u32)> {
        let printed = self.stty(tty, "size").ok()?;
        let (height, width) = printed.trim_ascii().split_once_str(" ")?;
        digits(width).zip(digits(height))
    }

    /// As [`Host::run_on_terminal`].
    pub fn run_on_terminal(self: &Arc<Self>, command: &Command) -> Result<Output, Fault> {
        /// The status with which `ssh` reports a failure of its own.
        const SSH_FAILED: i32 = 255;
        let folder = self.folder(Path::new("/tmp"), "tmuxkit-")?;
        let file = folder.path.join("run");
        let complaints = folder.path.join("said");
        let redirect = format!("exec 2>{}; unset TMUX TMUX_PANE\n", complaints.display());
        let text = [redirect.as_bytes(), &Script::running(command).text()].concat();
        self.write(&file, &text, false)?;

        // A shared connection's first `ssh` would have to read the terminal, and is not in front on
        // it.
        let mut launcher = self.launcher.shell(Purpose::Terminal, Path::new("none"));
        launcher.arg(&file);
        let output = Host::run_here_on_terminal(launcher, &self.limits, Escort::of)?;
        match self.read_own(&complaints) {
            Ok(stderr) if output.status != SSH_FAILED => Ok(Output { stderr, ..output }),
            _ => {
                let reason = output.stderr.trim_ascii().to_str_lossy();
                Err(Error::unreachable(self.launcher.name(), reason, false).into())
            }
        }
    }

    pub fn undertaker(
        self: &Arc<Self>,
        tmux: &Path,
        socket: &Path,
        dir: &Path,
    ) -> Result<Undertaker> {
        let script = Script::new(
            r#"tk_tmux=$1 tk_socket=$2 tk_dir=$3 tk_daemon=
            trap '' HUP TERM PIPE
            trap 'exec >/dev/null 2>&1; [ ! "$tk_daemon" ] || kill -s CONT "$tk_daemon"
                "$tk_tmux" -N -S "$tk_socket" kill-server; rm -rf "$tk_dir"' EXIT"#,
        );
        let mut undertaker = Undertaker {
            far: self.clone(),
            shell: self
                .shell(self.deadline())
                .map_err(|fault| explain(BRIEFING, fault))?
                .0,
        };
        undertaker.tell(&script.arg(tmux).arg(socket).arg(dir))?;
        Ok(undertaker)
    }
}

/// Reads what [`SIGNAL`] has printed for one signal.
fn next_delivery<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Option<Delivery> {
    let mut said = String::new();
    for line in lines {
        match line {
            b"sent" => return Some(Delivery::Delivered),
            b"refused" if said.to_lowercase().contains("no such process") => {
                return Some(Delivery::Gone);
            }
            b"refused" => {
                let denied = io::ErrorKind::PermissionDenied;
                return Some(Delivery::Refused(io::Error::new(denied, said)));
            }
            words => said.push_str(&words.to_str_lossy()),
        }
    }
    None
}

impl Undertaker {
    pub fn brief(&mut self, daemon: u32) -> Result<()> {
        self.tell(&Script::new("tk_daemon=$1").arg(daemon.to_string()))
    }

    fn tell(&mut self, script: &Script) -> Result<()> {
        let told = self.shell.change(script, self.far.deadline());
        told.map(drop).map_err(|fault| explain(BRIEFING, fault))
    }
}
