//! Getting a pane's output out of tmux: through its pipe, or failing that a control client.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::control::{Connection, Line};
use super::feed::readable;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::command::{Failure, Obstacle, escape};
use crate::host::OutputPipe;
use crate::host::stream::Received;
use crate::objects::pane::Pane;
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::record::declare::row;

/// tmux does not close the pipe of a pane that is kept after its program ends. So after this much
/// silence, and then less often, the program's process is looked for.
const SILENCE: Duration = Duration::from_millis(250);

row! {
    Vitals {
        dead: bool = "pane_dead",
        pid: Option<u32> = "pane_pid",
        piped: bool = "pane_pipe",
    }
}

pub(super) struct Tap {
    pane: Pane,
    pid: Option<u32>,
    source: Source,
}

enum Source {
    Pipe(OutputPipe),
    Control {
        connection: Connection,
        session: Session,
    },
}

impl Tap {
    pub fn open(pane: &Pane, risk_control: bool) -> Result<Self> {
        let pid = pane.read::<Vitals>()?.pid;
        let source = match pipe(pane) {
            Err(Failure::Blocked(Obstacle::Piped, _)) => {
                quirks::require_control_client(&pane.daemon, risk_control)?;
                let session = pane.session()?;
                Source::Control {
                    connection: Connection::attach(&session, true)?,
                    session,
                }
            }
            source => source.map_err(Failure::into_error)?,
        };
        Ok(Self {
            pane: pane.clone(),
            pid,
            source,
        })
    }

    /// Gives the output to `deliver` until the pane ends, or until `stop`.
    pub fn run(mut self, stop: &UnixStream, mut deliver: impl FnMut(&[u8])) -> Result<()> {
        let (mut silence, mut ended, mut buffer) = (SILENCE, false, vec![0; 64 << 10]);
        while let Some(ready) = readable(stop, &self.fds(), silence) {
            if !ready && ended {
                return Ok(());
            } else if !ready {
                // What was on its way when the program ended gets one more silence to arrive in.
                ended = self
                    .pid
                    .is_none_or(|pid| self.pane.daemon.host().process_has_ended(pid))
                    && !self.is_alive()?;
                silence = if ended {
                    SILENCE
                } else {
                    (silence * 2).min(SILENCE * 4)
                };
            } else if self.read(&mut buffer, &mut deliver)? {
                silence = SILENCE;
            } else if self.is_alive()? {
                return Err(self.pane.busy(
                    "the watch was cut off while the pane lives on: its pipe was closed or replaced, or it moved",
                ));
            } else {
                return Ok(());
            }
        }
        self.close();
        Ok(())
    }

    fn fds(&self) -> Vec<BorrowedFd<'_>> {
        match &self.source {
            Source::Pipe(pipe) => vec![pipe.as_fd()],
            Source::Control { connection, .. } => connection.fds().into(),
        }
    }

    /// False when the source will bring no more.
    fn read(&mut self, buffer: &mut [u8], deliver: &mut impl FnMut(&[u8])) -> Result<bool> {
        match &mut self.source {
            Source::Pipe(pipe) => {
                let received = pipe.read(buffer)?;
                if let Received::Bytes(count) = received {
                    deliver(&buffer[..count]);
                }
                Ok(received != Received::End)
            }
            Source::Control {
                connection,
                session,
            } => {
                let mut changed = false;
                let open = connection.read(|line| match line {
                    Line::Output(pane, bytes) if pane == self.pane.id() => deliver(&bytes),
                    line => changed |= line == Line::Changed,
                })?;
                // A control client hears only of the panes in its own session.
                let moved = || {
                    session
                        .panes()
                        .is_ok_and(|panes| panes.iter().all(|row| row.pane != self.pane))
                        && self.pane.info().is_ok()
                };
                Ok(open && !(changed && moved()))
            }
        }
    }

    fn vitals(pane: &Pane) -> Result<Vitals> {
        pane.daemon
            .call()
            .within(Deadline::after(Duration::ZERO))
            .read(&pane.target())
    }

    fn is_alive(&mut self) -> Result<bool> {
        match Self::vitals(&self.pane) {
            Ok(vitals) => {
                self.pid = vitals.pid;
                Ok(!vitals.dead)
            }
            Err(Error::Timeout { .. }) => Ok(true),
            Err(error) => {
                if error.is_gone() {
                    Ok(false)
                } else {
                    Err(error)
                }
            }
        }
    }

    /// Lets go, and gives tmux a moment to notice, so that the pane can be piped again at once.
    fn close(self) {
        let Self { pane, source, .. } = self;
        if matches!(source, Source::Pipe(_)) {
            drop(source);
            Pace::new(Deadline::after(Duration::from_secs(2)))
                .until(|| !Self::vitals(&pane).is_ok_and(|vitals| vitals.piped));
        }
    }
}

/// Points the pane's pipe at this process.
fn pipe(pane: &Pane) -> Result<Source, Failure> {
    let pipe = pane.daemon.host().output_pipe()?;
    let at = escape::shell(pipe.dir())?;
    // With `-I` as well, tmux notices at once when the command ends.
    pane.open_pipe("-IO", OutputPipe::command(&at).as_ref())?;
    let mut pace = Pace::new(Deadline::after(pane.daemon.tmux().timeout));
    while !pipe.becomes_ready(Deadline::after(SILENCE))? {
        if !pane.read::<Vitals>()?.piped || !pace.pause() {
            let cause =
                std::io::Error::other(format!("tmux's shell could not open a FIFO in {at}"));
            return Err(Error::io(format!("watch pane {pane}"), cause).into());
        }
    }
    Ok(Source::Pipe(pipe))
}
