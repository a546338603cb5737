//! Runs the `tmux` client as a child process.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io};

use bstr::ByteSlice;

use super::{Endpoint, Reply, Request, socket};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::release::Since;
use crate::base::text;
use crate::base::version::Version;
use crate::host::{Fault, Host, step};

/// Runs `request`. With `start_in` the client may start a daemon, in that directory.
pub(super) fn run_client(
    endpoint: &Endpoint,
    request: &Request<'_>,
    start_in: Option<&OsStr>,
) -> Result<Reply, Fault> {
    let deadline = request.deadline;
    // A process that ignores `SIGCHLD` never learns how its children ended.
    if request.needs_status && start_in.is_none() && !endpoint.host.reports_status(deadline)? {
        let unknown = "this process ignores SIGCHLD, so a client's status cannot be read, \
                       and the daemon's socket protocol is not known";
        let reply = step(deadline, || socket::act_as_client(endpoint, request))?;
        return Ok(reply.ok_or_else(|| Error::protocol(unknown))?);
    }
    let mut client = endpoint.client(&request.args, start_in.is_some(), deadline)?;
    client.stdin(Stdio::null());
    if let Some(path) = request.path {
        client.env("PATH", path);
    }
    if let Some(dir) = start_in {
        endpoint.require_version(deadline)?;
        client.current_dir(dir);
    }
    let limit = endpoint.output_limit.saturating_add(request.framing);
    let reply = match request.runner {
        Some(runner) => runner.run(client, request.stdin, limit, deadline)?,
        None => endpoint.host.run(client, request.stdin, limit, deadline)?,
    };
    check_client(endpoint, &reply, deadline)?;
    // A client that has lent its stderr to the daemon cannot say that the daemon then died.
    if reply.status != 0 && reply.printed() == 0 {
        return Err(Fault::Lost);
    }
    Ok(reply)
}

/// Finds the complaints that come from the client itself, and not from a command.
fn check_client(endpoint: &Endpoint, reply: &Reply, deadline: Deadline) -> Result<(), Fault> {
    let said = |words: &str| text::lines(&reply.stderr).any(|line| line.starts_with_str(words));
    // A sourced file could have tmux say the same of another socket, after some of it has run.
    let socket = endpoint.socket().as_os_str().as_bytes();
    let no_server = [b"no server running on ", socket, b"\n"].concat();
    let cause = || io::Error::other(reply.stderr.trim_ascii().to_str_lossy());
    if reply.stderr.ends_with(&no_server) {
        Err(Fault::Absent)
    } else if said("error creating ") {
        // tmux exits with 0 after this.
        Err(Error::unsent("start tmux", cause()).into())
    } else if said("error connecting to ") {
        if reply.stderr.ends_with_str("(No such file or directory)\n") {
            return Err(Fault::Absent);
        }
        // Knocking ourselves turns tmux's words back into the system's error.
        let answer = endpoint.host.knock(endpoint.socket(), deadline);
        answer.unwrap_or_else(|| Err(Error::unsent("reach the daemon", cause()).into()))
    } else if said("server exited") || said("lost server") {
        Err(Fault::Lost)
    } else if said("usage: tmux") {
        endpoint.require_version(deadline)
    } else {
        Ok(())
    }
}

impl Endpoint {
    /// The absolute path of the tmux binary.
    pub fn program(&self) -> Result<PathBuf, Error> {
        self.host
            .find_program(&self.binary, self.host.limits().step())
    }

    /// Runs a client on this process's terminal until it ends.
    pub fn interact(&self, args: &[Vec<u8>]) -> Result<Reply, Fault> {
        let client = self.client(args, false, self.host.limits().step())?;
        self.host.run_on_terminal(client)
    }

    /// What this process can start in order to run a client on some terminal.
    pub fn client_for_a_terminal(&self, host: &Host, args: &[Vec<u8>]) -> Result<Command, Error> {
        host.for_a_terminal(self.client(args, false, host.limits().step())?)
    }

    /// A client that runs `args` on this server.
    fn client(&self, args: &[Vec<u8>], may_start: bool, by: Deadline) -> Result<Command, Error> {
        let mut client = Command::new(self.host.find_program(&self.binary, by)?);
        client.arg("-u").arg("-S").arg(self.socket());
        if may_start {
            for config in &self.configs {
                client.arg("-f").arg(config);
            }
        } else {
            client.arg("-N");
        }
        client.args(args.iter().map(|arg| OsStr::from_bytes(arg)));

        // tmux would take another server's pane id for one of its own. An environment that is left
        // alone need not be copied, so only what is there is removed.
        for name in ["TMUX", "TMUX_PANE"] {
            if env::var_os(name).is_some() {
                client.env_remove(name);
            }
        }
        if let Some(pane) = self.own_pane {
            client.env("TMUX_PANE", pane.to_string());
        }
        Ok(client)
    }

    /// Refuses a binary that is not tmux, or is too old.
    fn require_version(&self, deadline: Deadline) -> Result<(), Fault> {
        const OUTPUT_LIMIT: usize = 4096;
        let mut client = Command::new(self.host.find_program(&self.binary, deadline)?);
        client.arg("-V").stdin(Stdio::null());
        let said = self.host.run(client, &[], OUTPUT_LIMIT, deadline)?.stdout;
        let Ok(version) = said.to_str_lossy().parse::<Version>() else {
            let reason = format!("{:?} does not answer `-V` with a tmux version", self.binary);
            return Err(Error::invalid("tmux binary", reason).into());
        };
        Ok(version.require(Since::BASE)?)
    }
}
