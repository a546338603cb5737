//! Runs the `tmux` client as a child process.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{self, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::Access;

use super::{Endpoint, Fault, Reply, Request, stream};
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::Error;
use crate::base::release::Since;
use crate::base::text;
use crate::base::version::Version;

/// A client ended by `SIGTERM` exits 0, so only printing this shows that the commands ran.
const END: &str = "<tmuxkit-end>";

pub(super) fn send(
    endpoint: &Endpoint,
    request: &Request<'_>,
    start_in: Option<&OsStr>,
) -> Result<Reply, Fault> {
    let mut command = endpoint.client(start_in.is_some())?;
    command.args(request.args.iter().map(|arg| OsStr::from_bytes(arg)));
    if request.confirm {
        command.args([";", "display-message", "-p", END]);
    }
    if let Some(path) = request.path {
        command.env("PATH", path);
    }
    if let Some(dir) = start_in {
        endpoint.require_version(request.deadline)?;
        command.current_dir(dir);
    }
    let limit = endpoint.output_limit;
    let mut reply = collect(
        command,
        request.stdin,
        limit.saturating_add(END.len() + 1),
        request.deadline,
    )?;
    let end = reply.stdout.rfind(END).filter(|_| request.confirm);
    reply.stdout.truncate(end.unwrap_or(usize::MAX));
    let said =
        |words: &str| text::lines(&reply.stderr).any(|line| line.starts_with(words.as_bytes()));
    // A client that has lent its stderr to the daemon cannot say that the daemon then died.
    let cut_short = if reply.status == 0 {
        request.confirm
    } else {
        reply.stdout.is_empty() && reply.stderr.is_empty()
    };
    if reply.stdout.len() + reply.stderr.len() > limit {
        Err(Fault::Overflow)
    } else if said("no server running on ") {
        Err(Fault::Absent)
    } else if said("error creating ") {
        // tmux exits 0 after this.
        Err(Error::unsent(
            "start tmux",
            io::Error::other(String::from_utf8_lossy(reply.stderr.trim_ascii())),
        )
        .into())
    } else if said("error connecting to ") {
        if reply.stderr.ends_with(b"(No such file or directory)\n") {
            return Err(Fault::Absent);
        }
        // Connecting ourselves turns tmux's words back into the system's error.
        stream::connect(&endpoint.socket, request.deadline).map(|_| reply)
    } else if said("server exited") || said("lost server") || (end.is_none() && cut_short) {
        Err(Fault::Lost)
    } else if said("usage: tmux") {
        endpoint.require_version(request.deadline).map(|()| reply)
    } else {
        Ok(reply)
    }
}

impl Endpoint {
    /// A client for this server, with no command yet.
    fn client(&self, may_start: bool) -> Result<Command, Error> {
        let mut command = Command::new(self.program()?);
        command.arg("-u").arg("-S").arg(&self.socket);
        if may_start {
            command.args(
                self.configs
                    .iter()
                    .flat_map(|config| [OsStr::new("-f"), config.as_os_str()]),
            );
        } else {
            command.arg("-N");
        }
        // tmux would take another server's pane id for one of its own.
        for name in ["TMUX", "TMUX_PANE"]
            .into_iter()
            .filter(|name| env::var_os(name).is_some())
        {
            command.env_remove(name);
        }
        command.envs(self.own_pane.map(|pane| ("TMUX_PANE", pane.to_string())));
        Ok(command)
    }

    /// The binary, found on this process's `PATH` and not on one given to the client.
    pub fn program(&self) -> Result<PathBuf, Error> {
        if self.binary.is_absolute() {
            return Ok(self.binary.clone());
        }
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|dir| dir.join(&self.binary))
            .find(|file| rustix::fs::access(file, Access::EXEC_OK).is_ok() && file.is_file())
            .map_or_else(
                || Err(io::Error::new(io::ErrorKind::NotFound, "not found on PATH")),
                path::absolute,
            )
            .map_err(|error| cannot_run(self.binary.as_os_str(), error))
    }

    fn require_version(&self, deadline: Deadline) -> Result<(), Fault> {
        let mut command = Command::new(self.program()?);
        command.arg("-V");
        let said = collect(command, &[], 4096, deadline)?.stdout;
        let version = String::from_utf8_lossy(&said)
            .parse::<Version>()
            .map_err(|_| {
                Error::invalid(
                    "tmux binary",
                    format!("{:?} does not answer `-V` with a tmux version", self.binary),
                )
            })?;
        Ok(version.require(Since::BASE)?)
    }

    /// Runs a client on this process's terminal until it ends.
    pub fn interact(&self, args: &[Vec<u8>]) -> Result<Reply, Fault> {
        let mut command = self.client(false)?;
        command.args(args.iter().map(|arg| OsStr::from_bytes(arg)));
        let output = command
            .stdin(Stdio::inherit())
            .stdout(Stdio::inherit())
            .output();
        let output = output.map_err(|error| cannot_run(command.get_program(), error))?;
        Ok(Reply {
            status: output.status.code().ok_or(Fault::Lost)?,
            stdout: Vec::new(),
            stderr: output.stderr,
        })
    }
}

fn cannot_run(program: &OsStr, error: io::Error) -> Error {
    let advice = match error.kind() {
        io::ErrorKind::NotFound => {
            " (install tmux 3.2a or newer, or name it with `ServerBuilder::binary`)"
        }
        _ => "",
    };
    Error::unsent(format!("run {program:?}{advice}"), error)
}

/// A child that is killed and reaped on every way out.
struct Reaped(Child);

impl Drop for Reaped {
    fn drop(&mut self) {
        // Both do nothing once the child has been waited for.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs `command` to its end on this thread. A stopped daemon holds the client's stdout open for
/// ever, so nothing here may block on a read.
fn collect(
    mut command: Command,
    mut input: &[u8],
    limit: usize,
    deadline: Deadline,
) -> Result<Reply, Fault> {
    let mut stdin = None;
    if input.is_empty() {
        command.stdin(Stdio::null());
    } else {
        let pair = UnixStream::pair().and_then(|pair| pair.0.set_nonblocking(true).map(|()| pair));
        let (ours, theirs) =
            pair.map_err(|error| Error::unsent("open a channel to tmux", error))?;
        command.stdin(OwnedFd::from(theirs));
        stdin = Some(ours);
    }
    let spawned = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = Reaped(spawned.map_err(|error| cannot_run(command.get_program(), error))?);
    drop(command);

    let pipes = [
        child.0.stdout.take().map(OwnedFd::from),
        child.0.stderr.take().map(OwnedFd::from),
    ];
    let mut outputs = pipes.map(|pipe| (pipe.map(std::fs::File::from), Vec::new()));
    let mut buffer = [0; 32 << 10];
    while outputs.iter().any(|(pipe, _)| pipe.is_some()) {
        let readers = outputs
            .iter()
            .filter_map(|(pipe, _)| Some(PollFd::new(pipe.as_ref()?, PollFlags::IN)));
        let mut fds: Vec<_> = readers
            .chain(stdin.iter().map(|stdin| PollFd::new(stdin, PollFlags::OUT)))
            .collect();
        stream::wait(&mut fds, deadline)?;
        let ready: Vec<bool> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
        for ((pipe, bytes), ready) in outputs
            .iter_mut()
            .filter(|(pipe, _)| pipe.is_some())
            .zip(ready)
        {
            let Some(file) = pipe.as_mut().filter(|_| ready) else {
                continue;
            };
            match stream::read_some(file.by_ref(), &mut buffer)? {
                Some(0) => *pipe = None,
                count => bytes.extend_from_slice(&buffer[..count.unwrap_or(0)]),
            }
        }
        if outputs[0].1.len() + outputs[1].1.len() > limit {
            return Err(Fault::Overflow);
        }
        if let Some(stream) = &stdin {
            input = stream::write_some(stream, input)?.unwrap_or_default();
            stdin = stdin.filter(|_| !input.is_empty());
        }
    }
    let status = exit_status(&mut child.0, deadline)?
        .code()
        .ok_or(Fault::Lost)?;
    let [(_, stdout), (_, stderr)] = outputs;
    Ok(Reply {
        status,
        stdout,
        stderr,
    })
}

/// A child that has closed its output is microseconds from its end, so sleep only if it is not.
fn exit_status(child: &mut Child, deadline: Deadline) -> Result<ExitStatus, Fault> {
    let (eager, mut pace) = (
        Deadline::after(Duration::from_micros(500)),
        Pace::new(deadline),
    );
    loop {
        match child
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
