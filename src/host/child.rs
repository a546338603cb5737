//! Running a program, such as a tmux client, to its end by a deadline.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

use super::stream::{self, Received};
use super::{Fault, Host};
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::Error;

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
        mut command: Command,
        input: &[u8],
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        let mut stdin = Input::connect(&mut command, input)?;
        let spawned = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = Reaped(spawned.map_err(|error| cannot_run(command.get_program(), error))?);
        // It still holds the child's end of stdin.
        drop(command);

        let mut stdout = Collected::from(child.0.stdout.take());
        let mut stderr = Collected::from(child.0.stderr.take());
        let mut buffer = [0; 32 << 10];
        while stdout.pipe.is_some() || stderr.pipe.is_some() {
            let mut fds: Vec<_> = [stdout.poll_fd(), stderr.poll_fd(), stdin.poll_fd()]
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
            stdin.write()?;
        }
        let status = child.exit_status(deadline)?.code().ok_or(Fault::Lost)?;
        Ok(Output {
            status,
            stdout: stdout.bytes,
            stderr: stderr.bytes,
        })
    }

    /// Runs `command` on this process's terminal, for as long as it takes.
    pub fn run_on_terminal(&self, mut command: Command) -> Result<Output, Fault> {
        let output = command
            .stdin(Stdio::inherit())
            .stdout(Stdio::inherit())
            .output();
        let output = output.map_err(|error| cannot_run(command.get_program(), error))?;
        Ok(Output {
            status: output.status.code().ok_or(Fault::Lost)?,
            stdout: Vec::new(),
            stderr: output.stderr,
        })
    }
}

/// What is left to write to a child's stdin.
struct Input<'a> {
    /// A socket and not a pipe, because only a socket can be written without risking `SIGPIPE`.
    /// It is closed once all is written.
    socket: Option<UnixStream>,
    rest: &'a [u8],
}

impl<'a> Input<'a> {
    fn connect(command: &mut Command, input: &'a [u8]) -> Result<Self, Error> {
        if input.is_empty() {
            return Ok(Self {
                socket: None,
                rest: input,
            });
        }
        let failed = |error| Error::unsent("open a channel to tmux", error);
        let (ours, theirs) = UnixStream::pair().map_err(failed)?;
        ours.set_nonblocking(true).map_err(failed)?;
        command.stdin(OwnedFd::from(theirs));
        Ok(Self {
            socket: Some(ours),
            rest: input,
        })
    }

    fn poll_fd(&self) -> Option<PollFd<'_>> {
        Some(PollFd::new(self.socket.as_ref()?, PollFlags::OUT))
    }

    fn write(&mut self) -> Result<(), Error> {
        if let Some(socket) = &self.socket {
            self.rest = stream::write_some(socket, self.rest)?.unwrap_or_default();
        }
        if self.rest.is_empty() {
            self.socket = None;
        }
        Ok(())
    }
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

/// A child that is killed and reaped on every way out.
#[derive(Debug)]
pub(super) struct Reaped(pub Child);

impl Reaped {
    /// A child that has closed its output is microseconds from its end, so this sleeps only if it
    /// is not.
    fn exit_status(&mut self, deadline: Deadline) -> Result<ExitStatus, Fault> {
        let eager = Deadline::after(Duration::from_micros(500));
        let mut pace = Pace::new(deadline);
        loop {
            match self
                .0
                .try_wait()
                .map_err(|error| Error::io("wait for the tmux client", error))?
            {
                Some(status) => return Ok(status),
                None if !eager.passed() => std::thread::yield_now(),
                None if pace.pause() => {}
                None => return Err(Fault::Timeout),
            }
        }
    }
}

impl Drop for Reaped {
    fn drop(&mut self) {
        // Both do nothing once the child has been waited for.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
