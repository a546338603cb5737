//! Running a program, such as a tmux client, to its end by a deadline.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;

use super::stream::{self, Received};
use super::{Fault, Host, step};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::operation::Limits;
use crate::base::pace::Pace;

/// How a program ended, and what it printed.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// How many bytes were printed in all.
    pub fn printed(&self) -> usize {
        self.stdout.len() + self.stderr.len()
    }
}

/// The error for a tmux binary that could not be started.
pub(crate) fn cannot_run(program: &OsStr, error: io::Error) -> Error {
    let advice = match error.kind() {
        io::ErrorKind::NotFound => {
            " (install tmux 3.2a or newer, or name it with `ServerBuilder::binary`)"
        }
        _ => "",
    };
    Error::unsent(format!("run {program:?}{advice}"), error)
}

impl Host {
    /// Runs `command` on this thread, and collects at most `limit` bytes from it. Unless `input` is
    /// empty, it replaces the command's stdin.
    ///
    /// A stopped daemon holds its client's stdout open for ever, so nothing here blocks on a read.
    pub fn run(
        &self,
        command: Command,
        input: &[u8],
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        if let Some(far) = &self.far {
            return far.run(&command, input, limit, deadline);
        }
        step(deadline, || Self::run_here(command, input, limit, deadline))
    }

    fn run_here(
        mut command: Command,
        input: &[u8],
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        if !input.is_empty() {
            command.stdin(
                whole_input(input)
                    .map_err(|error| Error::unsent("stage the input for tmux", error))?,
            );
        }
        let spawned = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = Reaped(spawned.map_err(|error| cannot_run(command.get_program(), error))?);

        let mut stdout = Collected::from(child.0.stdout.take());
        let mut stderr = Collected::from(child.0.stderr.take());
        let mut buffer = [0; 32 << 10];
        while stdout.pipe.is_some() || stderr.pipe.is_some() {
            let mut fds: Vec<_> = [stdout.poll_fd(), stderr.poll_fd()]
                .into_iter()
                .flatten()
                .collect();
            stream::wait(&mut fds, deadline)?;
            let ready: Vec<bool> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
            let open = [&mut stdout, &mut stderr]
                .into_iter()
                .filter(|output| output.pipe.is_some());
            for (output, ready) in open.zip(ready) {
                if ready {
                    output.read(&mut buffer)?;
                }
            }
            if stdout.bytes.len() + stderr.bytes.len() > limit {
                return Err(Fault::Overflow);
            }
        }
        let status = child.exit_status(deadline)?.code(&stderr.bytes)?;
        Ok(Output {
            status,
            stdout: stdout.bytes,
            stderr: stderr.bytes,
        })
    }

    /// Runs `command` on this process's terminal, for as long as it takes.
    pub fn run_on_terminal(&self, command: Command) -> Result<Output, Fault> {
        match &self.far {
            Some(far) => far.run_on_terminal(&command),
            None => Self::run_here_on_terminal(command, &self.limits.detached(), |_| Ok(())),
        }
    }

    /// `escort` is given the child's pid, and what it returns lives for as long as the child.
    pub(super) fn run_here_on_terminal<T>(
        mut command: Command,
        limits: &Limits,
        escort: impl FnOnce(u32) -> Result<T, Error>,
    ) -> Result<Output, Fault> {
        let spawned = command
            .stdin(Stdio::inherit())
            .stdout(Stdio::inherit())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = Reaped(spawned.map_err(|error| cannot_run(command.get_program(), error))?);
        let _escort = escort(child.0.id())?;
        let mut stderr = Vec::new();
        if let Some(pipe) = &mut child.0.stderr {
            pipe.read_to_end(&mut stderr)
                .map_err(|error| Error::io("read from tmux", error))?;
        }
        let status = child
            .exit_status(limits.step_of(Duration::MAX))?
            .code(&stderr)?;
        Ok(Output {
            status,
            stdout: Vec::new(),
            stderr,
        })
    }

    /// Whether this process learns how its children end. It does not if it ignores `SIGCHLD`.
    pub fn reports_status(&self, deadline: Deadline) -> Result<bool, Fault> {
        if self.is_far() {
            return Ok(true);
        }
        let spawned = Command::new("/bin/sh")
            .args(["-c", ":"])
            .stdin(Stdio::null())
            .spawn();
        let mut child = Reaped(spawned.map_err(|error| Error::unsent("run /bin/sh", error))?);
        Ok(matches!(child.exit_status(deadline)?, Ended::With(_)))
    }
}

/// A file that holds all of `input`, to be a child's stdin.
///
/// With a pipe, the child would take the death of this process for the end of its input, and tmux
/// would act on the part that had come.
fn whole_input(input: &[u8]) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    let mut file = File::from(rustix::fs::memfd_create(
        "tmuxkit",
        rustix::fs::MemfdFlags::CLOEXEC,
    )?);
    #[cfg(not(target_os = "linux"))]
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file)
}

/// A child's stdout or stderr, and what has come from it.
struct Collected {
    /// `None` once it has ended.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Collected {
    fn from(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            bytes: Vec::new(),
        }
    }

    fn poll_fd(&self) -> Option<PollFd<'_>> {
        Some(PollFd::new(self.pipe.as_ref()?, PollFlags::IN))
    }

    /// Reads once. The pipe must be ready, or this blocks.
    fn read(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
        let Some(pipe) = &self.pipe else {
            return Ok(());
        };
        match stream::read_some(pipe, buffer)? {
            Received::Bytes(count) => self.bytes.extend_from_slice(&buffer[..count]),
            Received::End => self.pipe = None,
            Received::Nothing => {}
        }
        Ok(())
    }
}

/// How a child ended.
enum Ended {
    With(ExitStatus),
    /// The system has reaped it and dropped its status, because this process ignores `SIGCHLD`.
    Unheard,
}

impl Ended {
    /// The exit code. If that was dropped, it is 1 for a child that complained and 0 otherwise.
    fn code(self, stderr: &[u8]) -> Result<i32, Fault> {
        match self {
            Self::With(status) => status.code().ok_or(Fault::Lost),
            Self::Unheard => Ok(i32::from(!stderr.is_empty())),
        }
    }
}

/// A child that is killed and reaped on every way out.
#[derive(Debug)]
pub(super) struct Reaped(pub Child);

impl Reaped {
    /// A child that has closed its output is microseconds from its end, so this sleeps only if it
    /// is not.
    fn exit_status(&mut self, deadline: Deadline) -> Result<Ended, Fault> {
        let eager = deadline.at_most(Duration::from_micros(500));
        let mut pace = Pace::new(deadline);
        loop {
            match self.0.try_wait() {
                Ok(Some(status)) => return Ok(Ended::With(status)),
                Ok(None) if !eager.passed() => std::thread::yield_now(),
                Ok(None) if pace.pause() => {}
                Ok(None) => return Err(Fault::Timeout),
                Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => {
                    return Ok(Ended::Unheard);
                }
                Err(error) => return Err(Error::io("wait for the tmux client", error).into()),
            }
        }
    }
}

impl Drop for Reaped {
    fn drop(&mut self) {
        // A child that has been reaped, by us or by the system, may have had its pid reused.
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }
}
