//! One `/bin/sh`, here or behind a launcher, which runs script after script.
//!
//! It reads them on its stdin, so no login shell sees them, and each takes one round trip. It
//! parses the whole of a script before it runs any of it, and it ends when its stdin does.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;

use super::child::{Ran, Reaped, nameless_file};
use super::script::Script;
use super::stream::{self, Received, Sent};
use super::tools::{self, TOOLS};
use super::{Fault, Output, Overtime, step};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::random::random;
use crate::base::text::digits;

/// What each shell is given first. It tells which of its arguments name no program. A `sleep` that
/// takes no fractions is as good as none.
const PRELUDE: &str = r#"unset TMUX TMUX_PANE CDPATH
for tk_tool; do command -v "$tk_tool" >/dev/null || tk_said="$tk_said $tk_tool"; done
sleep 0.0 || tk_said="$tk_said sleep""#;

/// How much a login shell's start-up files may print.
const GREETING_LIMIT: usize = 1 << 20;
/// The longest request that a shell reads by itself. bash makes a system call for each byte, so
/// this much takes it about as long as a round trip.
const SHORT_REQUEST: usize = 64 << 10;
/// How much of what a launcher has said goes into an error.
const LAST_WORDS: u64 = 1000;
/// How long a launcher that has hung up is given to say why, and to exit.
const EXITING: Duration = Duration::from_millis(500);

/// Where a script runs.
#[derive(Debug, Clone, Copy)]
pub(super) enum Place {
    /// In the shell itself, so that its descriptors and traps last.
    Shell,
    Subshell,
}

#[derive(Debug)]
pub(crate) struct Shell {
    /// The shell or its launcher. It comes first, so that it is killed before its stdin closes.
    pub(super) process: Reaped,
    pub(super) stdin: UnixStream,
    pub(super) stdout: UnixStream,
    name: String,
    /// The launcher's own stderr.
    complaints: File,
    /// It follows a script's stdout, and then its status and stderr.
    marker: String,
    has_answered: bool,
    has_posts: bool,
    /// The tools that it could not find when it last looked.
    missing: Vec<&'static str>,
    /// Its share of a connection, whose sessions are counted by these.
    pub(super) seat: Option<Arc<()>>,
}

impl Shell {
    /// Starts `command`, which messages call `name`.
    pub fn start(mut command: Command, name: String) -> Result<Self> {
        let complaints = nameless_file(b"")?;
        let mut start = || -> io::Result<_> {
            // Unlike a pipe, a socket can be written to with no risk of `SIGPIPE`.
            let (stdin, their_stdin) = stream::pair()?;
            let (stdout, their_stdout) = stream::pair()?;
            command
                .stdin(OwnedFd::from(their_stdin))
                .stdout(OwnedFd::from(their_stdout))
                .stderr(complaints.try_clone()?);
            Ok((stdin, stdout, Reaped(command.spawn()?)))
        };
        let (stdin, stdout, process) = start().map_err(|error| {
            let action = format!("run {:?}", command.get_program());
            match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
                    Error::unreachable(&name, format!("could not {action}: {error}"), true)
                }
                _ => Error::unsent(action, error),
            }
        })?;
        Ok(Self {
            process,
            stdin,
            stdout,
            name,
            complaints,
            marker: format!("<tmuxkit-{:012x}>", random()),
            has_answered: false,
            has_posts: false,
            missing: Vec::new(),
            seat: None,
        })
    }

    /// As [`start`](Self::start), and waits for the shell to answer.
    pub fn open(command: Command, name: String, deadline: Deadline) -> Result<Self> {
        let mut shell = Self::start(command, name)?;
        let reason = match shell.prepare(deadline) {
            Ok(()) => return Ok(shell),
            Err(Fault::Other(error)) => return Err(error),
            Err(Fault::Overflow) => "it printed over 1 MiB before a shell started".into(),
            Err(_) => {
                let said = shell.said().map(|words| format!("; it said: {words}"));
                let waited = deadline.elapsed();
                format!("no answer came in {waited:.1?}{}", said.unwrap_or_default())
            }
        };
        Err(deadline.unless_cancelled(Error::unreachable(&shell.name, reason, true)))
    }

    /// Gives it the [`PRELUDE`], and so learns which tools it lacks.
    fn prepare(&mut self, deadline: Deadline) -> Result<(), Fault> {
        let script = Script::new(PRELUDE).args(TOOLS);
        let (request, mut outputs) = (self.request(&[(&script, Place::Shell)]), Vec::new());
        self.exchange(&request, GREETING_LIMIT, deadline, &mut outputs)?;
        let output = outputs.pop().ok_or_else(unreadable)?;
        self.missing = tools::used_in(&output.stderr.to_str_lossy());
        Ok(())
    }

    /// Refuses to go on without these tools. Only one that has been missing costs a round trip,
    /// since it may have been installed by now.
    pub fn require_tools(&mut self, needed: &[&str], deadline: Deadline) -> Result<(), Fault> {
        let lacked = |shell: &Self| needed.iter().find(|tool| shell.missing.contains(tool));
        if lacked(self).is_some() {
            self.prepare(deadline)?;
        }
        lacked(self).map_or(Ok(()), |tool| Err(tools::missing(tool).into()))
    }

    /// Runs `script` in a subshell, and collects at most about `limit` bytes. After a fault the
    /// shell is of no more use.
    pub fn run(&mut self, script: &Script, limit: usize, deadline: Deadline) -> Ran {
        self.run_one((script, Place::Subshell), limit, deadline)
    }

    /// Runs `script` in the shell itself, so that its descriptors and traps last.
    pub fn change(&mut self, script: &Script, deadline: Deadline) -> Ran {
        self.run_one((script, Place::Shell), GREETING_LIMIT, deadline)
    }

    fn run_one(&mut self, script: (&Script, Place), limit: usize, deadline: Deadline) -> Ran {
        let mut outputs = Vec::new();
        self.run_all(&[script], limit, deadline, &mut outputs)?;
        outputs.pop().ok_or_else(unreadable)
    }

    /// Runs `scripts` in one round trip, until one fails. `outputs` gets those of the scripts that
    /// have ended, even after a fault.
    pub(super) fn run_all(
        &mut self,
        scripts: &[(&Script, Place)],
        limit: usize,
        deadline: Deadline,
        outputs: &mut Vec<Output>,
    ) -> Result<(), Fault> {
        for (script, _) in scripts {
            self.require_tools(&script.tools, deadline)?;
        }
        let request = self.request(scripts);
        if request.len() > SHORT_REQUEST {
            self.announce(&request, deadline)?;
        }
        self.exchange(&request, limit, deadline, outputs)
    }

    /// Has the shell leave the reading of `request` to `head`. It answers first, since a shell that
    /// reads ahead would otherwise take some of that. A request that is cut short does not parse.
    fn announce(&mut self, request: &[u8], deadline: Deadline) -> Result<(), Fault> {
        self.require_tools(&["head"], deadline)?;
        let (end, lines) = (self.end(), request.lines().count());
        let notice = format!("printf %s '{end}'; eval \"$(head -n {lines})\"\n");
        self.exchange(notice.as_bytes(), GREETING_LIMIT, deadline, &mut Vec::new())
    }

    /// As [`change`](Self::change), but waits for nothing, and drops what the script prints.
    pub fn post(&mut self, script: &Script, deadline: Deadline) -> Result<(), Fault> {
        self.has_posts = true;
        let request = script.within("{", "} </dev/null >/dev/null 2>&1\n");
        self.send(&request, deadline)
    }

    /// Waits until what has been posted has run.
    pub fn flush(&mut self, deadline: Deadline) {
        if self.has_posts {
            let _ = self.change(&Script::new(":"), deadline);
        }
    }

    /// Has the shell run `script` as the last thing that it does, with its own stdin and stdout.
    pub fn finish_with(&mut self, script: &Script, deadline: Deadline) -> Result<(), Fault> {
        step(deadline, || self.send(&script.within("{", "}\n"), deadline))
    }

    /// Whether it has neither ended nor printed anything that was not asked for.
    pub fn is_quiet(&self) -> bool {
        stream::peek(&self.stdout) == Received::Nothing
    }

    /// The one command that runs `scripts` and reports on each. A report follows a script's stdout,
    /// and has its status and its stderr between two markers.
    fn request(&self, scripts: &[(&Script, Place)]) -> Vec<u8> {
        let marker = &self.marker;
        let report = format!(
            r#"tk_status=$?; printf '%s%s %s%s,' '{marker}' $tk_status "$tk_said" '{marker}'"#
        );
        let mut request = Vec::from(b"{ tk_status=0; ");
        for (script, place) in scripts {
            let (before, after) = match place {
                Place::Shell => ("tk_said=; {", "} </dev/null 2>/dev/null"),
                // Without `exec`, bash 3.2 would pass a copy of stdout on to a daemon that this
                // starts.
                Place::Subshell => (
                    "tk_script() {",
                    "}\n{ tk_said=$(exec 2>&1 >&3 3>&- </dev/null; tk_script); } 3>&1",
                ),
            };
            let before = format!("case $tk_status in 0) {before}");
            request.extend(script.within(&before, &format!("{after}; {report}; esac; ")));
        }
        request.extend(format!("printf %s '{}'; }}\n", self.end()).bytes());
        request
    }

    /// What ends each answer.
    fn end(&self) -> String {
        format!("{}.", self.marker)
    }

    fn exchange(
        &mut self,
        request: &[u8],
        limit: usize,
        deadline: Deadline,
        outputs: &mut Vec<Output>,
    ) -> Result<(), Fault> {
        let mut received = Vec::new();
        let answer = step(deadline, || {
            self.ask(request, limit, deadline, &mut received)
        });
        let mut rest = &received[..];
        while let Some((part, later)) = rest.split_once_str(&format!("{},", self.marker)) {
            outputs.push(self.parse(part).ok_or_else(unreadable)?);
            rest = later;
        }
        match answer {
            Err(Fault::Lost) => Err(self.lost(deadline.limits()).into()),
            answer => answer.inspect(|()| self.has_answered = true),
        }
    }

    fn send(&mut self, request: &[u8], deadline: Deadline) -> Result<(), Fault> {
        match stream::write_all(&self.stdin, request, deadline)? {
            Sent::All => Ok(()),
            Sent::PeerClosed => Err(self.lost(deadline.limits()).into()),
        }
    }

    fn ask(
        &mut self,
        request: &[u8],
        limit: usize,
        deadline: Deadline,
        received: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let mut overtime = Overtime::after(deadline);
        self.has_posts = false;
        self.send(request, deadline)?;
        let end = self.end();
        let mut buffer = [0; 32 << 10];
        while !received.ends_with(end.as_bytes()) {
            if received.len() > limit.saturating_add(4 * end.len()) {
                return Err(Fault::Overflow);
            }
            overtime.wait(|by| stream::wait_to_read(&self.stdout, by))?;
            match stream::read_some(&self.stdout, &mut buffer)? {
                Received::Bytes(count) => received.extend_from_slice(&buffer[..count]),
                Received::Nothing => {}
                Received::End => return Err(Fault::Lost),
            }
        }
        Ok(())
    }

    fn parse(&self, printed: &[u8]) -> Option<Output> {
        let (stdout, report) = printed.rsplit_once_str(&self.marker)?;
        let (status, said) = report.split_once_str(" ")?;
        // The shell has dropped the last line feed.
        let line_feed: &[u8] = if said.is_empty() { b"" } else { b"\n" };
        Some(Output {
            status: digits(status)?,
            stdout: stdout.into(),
            stderr: [said, line_feed].concat(),
        })
    }

    /// The error for a shell that has ended. One that never answered has run nothing of the
    /// caller's.
    pub fn lost(&mut self, limits: &Limits) -> Error {
        let code = self.exit_code(limits);
        let words = self.said().unwrap_or_else(|| match code {
            Some(code) => format!("it exited with status {code}"),
            None => "it hung up".into(),
        });
        let cut = self
            .has_answered
            .then(|| format!("the connection was cut: {words}"));
        Error::unreachable(&self.name, cut.unwrap_or(words), !self.has_answered)
    }

    /// How its launcher exits, now that it has hung up.
    pub fn exit_code(&mut self, limits: &Limits) -> Option<i32> {
        let deadline = limits.aftermath().at_most(EXITING);
        self.process.exit_status(deadline).ok()??.code()
    }

    /// The end of what the launcher has written to its stderr.
    fn said(&self) -> Option<String> {
        let length = self.complaints.metadata().ok()?.len();
        let mut words = vec![0; length.min(LAST_WORDS) as usize];
        let start = length.saturating_sub(LAST_WORDS);
        self.complaints.read_exact_at(&mut words, start).ok()?;
        let words = words.trim_ascii().replace("\r", "");
        (!words.is_empty()).then(|| words.to_str_lossy().into())
    }
}

fn unreadable() -> Fault {
    Error::protocol("the remote shell's report cannot be read").into()
}
