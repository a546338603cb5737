//! A [`Tap`] that is a shell, which works on any machine.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use super::Tap;
use crate::base::error::Result;
use crate::base::operation::Limits;
use crate::host::script::Script;
use crate::host::shell::Shell;
use crate::host::stream::{self, Received};
use crate::host::tools::SYSTEM_PATH;
use crate::host::{Fault, Host};

const ACTION: &str = "follow the pane's output";

struct Tail {
    shell: Shell,
    /// It outlives the call that made it, and no cancel may cut short the wait for its status.
    limits: Limits,
}

/// `None` if the store has gone.
pub(super) fn open(host: &Host, dir: &Path) -> Result<Option<Box<dyn Tap>>> {
    let deadline = host.limits().step();
    let follow = include_str!("follow.sh");
    let script = Script::new(&format!("PATH=$PATH:{SYSTEM_PATH}\n{follow}")).arg(dir);
    host.require_tool("tail")?;
    let start = || -> Result<_, Fault> {
        let mut tail = Tail {
            shell: host.own_shell(deadline)?,
            limits: host.limits().detached(),
        };
        tail.shell.require_tools(&script.tools, deadline)?;
        tail.shell.finish_with(&script, deadline)?;
        // No line may be sent before its answer, or the shell could read that with the script.
        let mut said = [0];
        while tail.read(&mut said)? == Received::Nothing {
            stream::wait_to_read(&tail.shell.stdout, deadline)?;
        }
        Ok((said == *b".").then_some(tail))
    };
    let tail = start().map_err(|fault| fault.into_error(ACTION, deadline))?;
    Ok(tail.map(|tail| Box::new(tail) as Box<dyn Tap>))
}

impl Tap for Tail {
    fn turn_to(&mut self, name: &str, skipped: u64) -> Result<()> {
        let (line, deadline) = (format!("{name} {skipped}\n"), self.limits.step());
        // If the shell has gone, the next read finds out why.
        let sent = stream::write_all(&self.shell.stdin, line.as_bytes(), deadline);
        sent.map(drop)
            .map_err(|fault| fault.into_error(ACTION, deadline))
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        match stream::read_some(&self.shell.stdout, buffer)? {
            Received::End => Err(self.shell.lost(&self.limits)),
            received => Ok(received),
        }
    }

    fn fd(&self) -> BorrowedFd<'_> {
        self.shell.stdout.as_fd()
    }
}
