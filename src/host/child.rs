//! Running a program of this machine's, such as a tmux client, to its end by a deadline.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;

use super::stream::{self, Received};
use super::{Fault, Overtime, step};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::operation::Limits;
use crate::base::pace::Pace;

/// How long a client whose stdin has just ended is given to exit, once its time is up.
const LEAVING: Duration = Duration::from_millis(50);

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

    /// Whether it has a status with which a shell says that it could not start a program.
    pub fn was_not_started(&self) -> bool {
        matches!(self.status, 126 | 127)
    }
}

pub(crate) type Ran = Result<Output, Fault>;

/// The error for a tmux binary that could not be started.
pub(super) fn cannot_run(program: &OsStr, error: io::Error) -> Error {
    let advice = match error.kind() {
        io::ErrorKind::NotFound => {
            " (install tmux 3.2a or newer, or name it with `ServerBuilder::binary`)"
        }
        _ => "",
    };
    Error::unsent(format!("run {program:?}{advice}"), error)
}

/// As [`Programs::run`](super::Programs::run), on this thread.
pub(super) fn run(mut command: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran {
    step(deadline, || {
        // With a pipe, the child would take the death of this process for the end of its input, and
        // tmux would act on the part that had come.
        if !input.is_empty() {
            command.stdin(nameless_file(input)?);
        }
        Reaped::spawn(command.stdout(Stdio::piped()))?.collect(limit, deadline)
    })
}

/// Runs `command` with a stdin that has nothing, and that ends once `meanwhile` has returned.
pub(super) fn run_holding_stdin(
    mut command: Command,
    limit: usize,
    deadline: Deadline,
    meanwhile: impl FnOnce(),
) -> Ran {
    step(deadline, || {
        let (ours, theirs) =
            stream::pair().map_err(|error| Error::unsent("make a socket", error))?;
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::piped());
        let mut child = Reaped::spawn(&mut command)?;
        meanwhile();
        // Closing it would not do while a forked process has a copy.
        let _ = ours.shutdown(Shutdown::Write);
        if deadline.passed() {
            // tmux never frees a client that is killed while its stdin is being read.
            let _ = child.exit_status(deadline.limits().tidying().step_of(LEAVING));
        }
        child.collect(limit, deadline)
    })
}

/// Runs `command` on this process's terminal, for as long as it takes. `beside` is given the
/// child's pid, and what it returns lives for as long as the child.
pub(super) fn run_on_terminal<T>(
    mut command: Command,
    limits: &Limits,
    beside: impl FnOnce(u32) -> Result<T, Error>,
) -> Ran {
    let mut child = Reaped::spawn(command.stdin(Stdio::inherit()).stdout(Stdio::inherit()))?;
    let _beside = beside(child.0.id())?;
    child.collect(usize::MAX, limits.detached().step_of(Duration::MAX))
}

/// A file that holds `contents`, and goes when it is closed. On Linux it needs no `$TMPDIR`.
pub(super) fn nameless_file(contents: &[u8]) -> Result<File, Error> {
    #[cfg(target_os = "linux")]
    let made = rustix::fs::memfd_create("tmuxkit", rustix::fs::MemfdFlags::CLOEXEC).map(File::from);
    #[cfg(not(target_os = "linux"))]
    let made = tempfile::tempfile();
    let fill = || -> io::Result<File> {
        let mut file = made?;
        file.write_all(contents)?;
        file.rewind().map(|()| file)
    };
    fill().map_err(|error| Error::unsent("make a temporary file", error))
}

/// A child that is killed and reaped on every way out.
#[derive(Debug)]
pub(super) struct Reaped(pub Child);

impl Reaped {
    fn spawn(command: &mut Command) -> Result<Self, Error> {
        let spawned = command.stderr(Stdio::piped()).spawn().map(Self);
        spawned.map_err(|error| cannot_run(command.get_program(), error))
    }

    /// Reads its pipes to their ends, and takes its status. A stopped daemon holds its client's
    /// stdout open for ever, so nothing here blocks on a read.
    fn collect(&mut self, limit: usize, deadline: Deadline) -> Ran {
        let mut output = Output::default();
        let stdout = self.0.stdout.take().map(OwnedFd::from).map(File::from);
        let stderr = self.0.stderr.take().map(OwnedFd::from).map(File::from);
        let mut open = Vec::from_iter(stdout.zip(Some(&mut output.stdout)));
        open.extend(stderr.zip(Some(&mut output.stderr)));
        let mut overtime = Overtime::after(deadline);
        let (mut buffer, mut room) = ([0; 32 << 10], limit);
        while !open.is_empty() {
            let pipes = open.iter().map(|(pipe, _)| pipe);
            let mut fds = Vec::from_iter(pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)));
            overtime.wait(|by| stream::wait(&mut fds, by))?;
            // There are at most two, and one of them is ready.
            let ready = usize::from(fds[0].revents().is_empty());
            let (pipe, bytes) = &mut open[ready];
            match stream::read_some(pipe, &mut buffer)? {
                Received::Bytes(count) => {
                    room = room.checked_sub(count).ok_or(Fault::Overflow)?;
                    bytes.extend_from_slice(&buffer[..count]);
                }
                Received::End => drop(open.remove(ready)),
                Received::Nothing => {}
            }
        }
        output.status = match overtime.wait(|by| self.exit_status(by))? {
            Some(status) => status.code().ok_or(Fault::Lost)?,
            // All that is left to go by is whether it complained.
            None => i32::from(!output.stderr.is_empty()),
        };
        Ok(output)
    }

    /// Waits for it to end. `None` means that the system has reaped it and dropped its status,
    /// because this process ignores `SIGCHLD`.
    pub fn exit_status(&mut self, deadline: Deadline) -> Result<Option<ExitStatus>, Fault> {
        let mut pace = Pace::new(deadline);
        loop {
            match self.0.try_wait() {
                Ok(None) if pace.pause_with(|due| self.rest(due)) => {}
                Ok(None) => return Err(Fault::Timeout),
                Ok(status) => return Ok(status),
                Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => {
                    return Ok(None);
                }
                Err(error) => return Err(Error::io("wait for the tmux client", error).into()),
            }
        }
    }

    /// Sleeps until `due`. A child that has closed its output is microseconds from its end, so
    /// Linux is asked to wake this process then.
    fn rest(&self, due: Deadline) {
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Pid, PidfdFlags, pidfd_open};
            if let Ok(end) = pidfd_open(Pid::from_child(&self.0), PidfdFlags::empty()) {
                return drop(stream::wait_to_read(&end, due));
            }
        }
        due.sleep();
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
