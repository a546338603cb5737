//! One `/bin/sh` on the far side, which runs script after script.
//!
//! It reads them on its stdin, so no login shell sees them, and each takes one round trip. It
//! parses the whole of a script before it runs any of it, and it ends when its stdin does.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;

use super::script::Script;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::pace::Pace;
use crate::base::random::random;
use crate::base::text::digits;
use crate::host::child::Reaped;
use crate::host::stream::{self, Received, Sent};
use crate::host::tools::{self, TOOLS};
use crate::host::{Fault, Output, step};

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

#[derive(Debug)]
pub(super) struct Shell {
    stdin: UnixStream,
    stdout: UnixStream,
    launcher: Reaped,
    name: String,
    /// The launcher's own stderr.
    complaints: File,
    /// It follows a script's stdout, and then its status and stderr.
    marker: String,
    has_posts: bool,
    limits: Limits,
    /// The tools that it could not find when it last looked.
    missing: Vec<&'static str>,
}

impl Shell {
    /// Starts `command`, which messages call `name`, and waits for the shell to answer.
    pub fn open(mut command: Command, name: String, deadline: Deadline) -> Result<Self> {
        let mut start = || -> io::Result<_> {
            // Unlike a pipe, a socket can be written to with no risk of `SIGPIPE`.
            let (stdin, their_stdin) = stream::pair()?;
            let (stdout, their_stdout) = stream::pair()?;
            let complaints = tempfile::tempfile()?;
            command
                .stdin(OwnedFd::from(their_stdin))
                .stdout(OwnedFd::from(their_stdout))
                .stderr(complaints.try_clone()?);
            Ok((stdin, stdout, complaints, Reaped(command.spawn()?)))
        };
        let started = start();
        let program = command.get_program().to_owned();
        // It holds the shell's ends of those.
        drop(command);
        let (stdin, stdout, complaints, launcher) =
            started.map_err(|error| match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
                    Error::unreachable(&name, format!("could not run {program:?}: {error}"), true)
                }
                _ => Error::unsent(format!("run {program:?}"), error),
            })?;
        let mut shell = Self {
            stdin,
            stdout,
            launcher,
            name,
            complaints,
            marker: format!("<tmuxkit-{:012x}>", random()),
            has_posts: false,
            limits: deadline.limits().detached(),
            missing: Vec::new(),
        };
        let reason = match shell.prepare(deadline) {
            Ok(()) => return Ok(shell),
            Err(Fault::Other(error)) => return Err(error),
            Err(Fault::Overflow) => "it printed over 1 MiB before a shell started".into(),
            Err(Fault::Timeout) => {
                let said = shell.said().map(|words| format!("; it said: {words}"));
                let waited = deadline.elapsed();
                format!("no answer came in {waited:.1?}{}", said.unwrap_or_default())
            }
            Err(Fault::Lost | Fault::Absent) => shell.last_words(),
        };
        Err(deadline.unless_cancelled(Error::unreachable(&shell.name, reason, true)))
    }

    /// Gives it the [`PRELUDE`], and so learns which tools it lacks.
    fn prepare(&mut self, deadline: Deadline) -> Result<(), Fault> {
        let script = TOOLS.into_iter().fold(Script::new(PRELUDE), Script::arg);
        let output = self.exchange(&self.in_place(&script), GREETING_LIMIT, deadline)?;
        self.missing = tools::used_in(&output.stderr.to_str_lossy());
        Ok(())
    }

    /// Refuses to go on without these tools. Only one that has been missing costs a round trip,
    /// since it may have been installed by now.
    pub fn require_tools(&mut self, needed: &[&str], deadline: Deadline) -> Result<(), Fault> {
        let lacked = |shell: &Self| needed.iter().find(|tool| shell.missing.contains(tool));
        if lacked(self).is_some() {
            self.prepare(deadline)
                .map_err(|fault| self.explain(fault))?;
        }
        lacked(self).map_or(Ok(()), |tool| Err(tools::missing(tool).into()))
    }

    /// Runs `script` in a subshell, and collects at most about `limit` bytes. After a fault the
    /// shell is of no more use.
    pub fn run(
        &mut self,
        script: &Script,
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        self.require_tools(&script.tools, deadline)?;
        let before = "tk_script() {\n";
        // Without `exec`, bash 3.2 would pass a copy of stdout on to a daemon that this starts.
        let after = "}\n{ tk_said=$(exec 2>&1 >&3 3>&- </dev/null; tk_script); } 3>&1";
        let request = self.framed(&[before.as_bytes(), &script.text(), after.as_bytes()].concat());
        if request.len() > SHORT_REQUEST {
            self.announce(&request, deadline)?;
        }
        let output = self.exchange(&request, limit, deadline);
        output.map_err(|fault| self.explain(fault))
    }

    /// Has the shell leave the reading of `request` to `head`. It answers first, since a shell that
    /// reads ahead would otherwise take some of that. A request that is cut short does not parse.
    fn announce(&mut self, request: &[u8], deadline: Deadline) -> Result<(), Fault> {
        self.require_tools(&["head"], deadline)?;
        let lines = request.lines().count();
        let report = self.report();
        let notice = format!("tk_said=; {report}; eval \"$(head -n {lines})\"\n");
        let answer = self.exchange(notice.as_bytes(), GREETING_LIMIT, deadline);
        answer.map(drop).map_err(|fault| self.explain(fault))
    }

    /// Runs `script` in the shell itself, so that its descriptors and traps last.
    pub fn change(&mut self, script: &Script, deadline: Deadline) -> Result<Output, Fault> {
        self.require_tools(&script.tools, deadline)?;
        let request = self.in_place(script);
        let output = self.exchange(&request, GREETING_LIMIT, deadline);
        output.map_err(|fault| self.explain(fault))
    }

    /// As [`change`](Self::change), but waits for nothing, and drops what the script prints.
    pub fn post(&mut self, script: &Script, deadline: Deadline) -> bool {
        let request = [
            b"{\n",
            &script.text()[..],
            b"} </dev/null >/dev/null 2>&1\n",
        ]
        .concat();
        self.has_posts = true;
        matches!(
            stream::write_all(&self.stdin, &request, deadline),
            Ok(Sent::All)
        )
    }

    /// Waits until what has been posted has run.
    pub fn flush(&mut self, deadline: Deadline) {
        if self.has_posts {
            let _ = self.change(&Script::new(":"), deadline);
        }
    }

    /// Has the shell run `script` as the last thing that it does, with its own stdin and stdout.
    pub fn finish_with(&mut self, script: &Script, deadline: Deadline) -> Result<(), Fault> {
        self.require_tools(&script.tools, deadline)?;
        let request = [b"{\n", &script.text()[..], b"}\n"].concat();
        match stream::write_all(&self.stdin, &request, deadline)? {
            Sent::All => Ok(()),
            Sent::PeerClosed => Err(self.explain(Fault::Lost)),
        }
    }

    /// Reads what the script of [`finish_with`](Self::finish_with) prints. That has ended only if
    /// the launcher exits with 0.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        match stream::read_some(&self.stdout, buffer)? {
            Received::End if self.exit_code() != Some(0) => Err(self.lost()),
            received => Ok(received),
        }
    }

    /// Whether it has neither ended nor printed anything that was not asked for.
    pub fn is_quiet(&self) -> bool {
        stream::peek(&self.stdout) == Received::Nothing
    }

    fn in_place(&self, script: &Script) -> Vec<u8> {
        let after = b"} </dev/null 2>/dev/null";
        self.framed(&[b"tk_said=; {\n", &script.text()[..], after].concat())
    }

    fn framed(&self, commands: &[u8]) -> Vec<u8> {
        [commands, b"; ", self.report().as_bytes(), b"\n"].concat()
    }

    /// The command that ends each answer.
    fn report(&self) -> String {
        let marker = &self.marker;
        format!("printf '%s%s %s%s.' '{marker}' $? \"$tk_said\" '{marker}'")
    }

    fn exchange(
        &mut self,
        request: &[u8],
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        step(deadline, || self.ask(request, limit, deadline))
    }

    fn ask(&mut self, request: &[u8], limit: usize, deadline: Deadline) -> Result<Output, Fault> {
        self.has_posts = false;
        if stream::write_all(&self.stdin, request, deadline)? == Sent::PeerClosed {
            return Err(Fault::Lost);
        }
        let end = format!("{}.", self.marker);
        let mut received = Vec::new();
        let mut buffer = [0; 32 << 10];
        while !received.ends_with(end.as_bytes()) {
            if received.len() > limit.saturating_add(3 * end.len()) {
                return Err(Fault::Overflow);
            }
            stream::wait_to_read(&self.stdout, deadline)?;
            match stream::read_some(&self.stdout, &mut buffer)? {
                Received::Bytes(count) => received.extend_from_slice(&buffer[..count]),
                Received::Nothing => {}
                Received::End => return Err(Fault::Lost),
            }
        }
        received.truncate(received.len() - end.len());
        let unreadable = || Error::protocol("the far shell's report cannot be read").into();
        self.parse(received).ok_or_else(unreadable)
    }

    fn parse(&self, mut stdout: Vec<u8>) -> Option<Output> {
        let report = stdout.split_off(stdout.rfind(&self.marker)?);
        let (status, said) = report[self.marker.len()..].split_once_str(" ")?;
        // The shell has dropped the last line feed.
        let line_feed: &[u8] = if said.is_empty() { b"" } else { b"\n" };
        Some(Output {
            status: digits(status)?,
            stdout,
            stderr: [said, line_feed].concat(),
        })
    }

    fn explain(&mut self, fault: Fault) -> Fault {
        match fault {
            Fault::Lost => self.lost().into(),
            fault => fault,
        }
    }

    /// The error for a shell that has ended under a script.
    pub fn lost(&mut self) -> Error {
        let reason = format!("the connection was cut: {}", self.last_words());
        Error::unreachable(&self.name, reason, false)
    }

    fn exit_code(&mut self) -> Option<i32> {
        let mut status = || self.launcher.0.try_wait();
        Pace::new(self.limits.deadline(EXITING)).until(|| !matches!(status(), Ok(None)));
        status().ok()??.code()
    }

    fn last_words(&mut self) -> String {
        let code = self.exit_code();
        self.said().unwrap_or_else(|| match code {
            Some(code) => format!("it exited with status {code}"),
            None => "it hung up".into(),
        })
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

impl AsFd for Shell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stdout.as_fd()
    }
}
