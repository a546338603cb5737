//! Getting a pane's output out of tmux: through its pipe, or failing that a control client.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::control::{CHUNK, Connection, Line};
use super::end;
use super::worker::{self, Wake};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::{Failure, Obstacle, Operate, escape};
use crate::host::OutputPipe;
use crate::host::stream::Received;
use crate::objects::pane::Pane;
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::record::declare::row;

/// tmux does not close the pipe of a pane that is kept after its program ends. So after this much
/// silence, and then less often, the program's process is looked for.
const SILENCE: Duration = Duration::from_millis(250);
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

/// How long tmux has to notice that its pipe was let go.
const RELEASE: Duration = Duration::from_secs(2);

const CUT_OFF: &str = "the watch was cut off while the pane lives on: \
                       its pipe was closed or replaced, or it moved";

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
            // A control client is given descriptors, which no launcher can pass on.
            Err(Failure::Blocked(Obstacle::Piped, _)) if !pane.daemon.host().is_far() => {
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
        let mut buffer = vec![0; CHUNK];
        let mut silence = SILENCE;
        let mut ended = false;
        loop {
            let wake = worker::wait(stop, &self.fds(), self.pane.deadline(silence));
            if wake == Wake::Stop {
                self.close();
                return Ok(());
            }
            // This reads after a silence too, because on macOS `poll` never reports a FIFO's end.
            let open = self.read(&mut buffer, &mut deliver)?;
            if !open {
                return self.explain_end();
            }
            if wake == Wake::Readable {
                silence = SILENCE;
            } else if ended {
                return Ok(());
            } else {
                // The program's last output gets one more silence to arrive in.
                ended = self.program_has_ended()?;
                silence = if ended {
                    SILENCE
                } else {
                    (silence * 2).min(LONGEST_SILENCE)
                };
            }
        }
    }

    /// Asks tmux only once the program's process has gone.
    fn program_has_ended(&mut self) -> Result<bool> {
        let host = self.pane.daemon.host();
        if self.pid.is_some_and(|pid| !host.process_has_ended(pid)) {
            return Ok(false);
        }
        match self.is_alive() {
            // It is asked again after the next silence.
            Err(Error::Timeout { .. }) => Ok(false),
            alive => Ok(!alive?),
        }
    }

    /// The source has run dry, which is an error unless the pane has ended too.
    fn explain_end(&mut self) -> Result<()> {
        if self.is_alive()? {
            Err(self.pane.busy(CUT_OFF))
        } else {
            Ok(())
        }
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
                    Line::Changed => changed = true,
                    _ => {}
                })?;
                // A control client hears only of the panes in its own session.
                Ok(open && !(changed && has_left(&self.pane, session)?))
            }
        }
    }

    fn vitals(pane: &Pane) -> Result<Vitals> {
        pane.operate_waiting(Duration::ZERO, |pane, _| pane.read())
    }

    fn is_alive(&mut self) -> Result<bool> {
        match Self::vitals(&self.pane) {
            Ok(vitals) => {
                self.pid = vitals.pid;
                // From 3.8 the pipe closes and the pid goes before the pane counts as dead.
                Ok(!vitals.dead && vitals.pid.is_some())
            }
            Err(error) => end::confirm(&self.pane.daemon, error).map(|()| false),
        }
    }

    /// Lets go, and gives tmux a moment to notice, so that the pane can be piped again at once.
    fn close(self) {
        let Self { pane, source, .. } = self;
        if matches!(source, Source::Pipe(_)) {
            drop(source);
            Pace::new(pane.deadline(RELEASE))
                .until(|| !Self::vitals(&pane).is_ok_and(|vitals| vitals.piped));
        }
    }
}

/// Whether `pane` lives on outside `session`.
fn has_left(pane: &Pane, session: &Session) -> Result<bool> {
    let listed = match session.panes() {
        Ok(panes) => panes.iter().any(|row| row.pane == *pane),
        Err(error) => end::confirm(&pane.daemon, error).map(|()| false)?,
    };
    if listed {
        return Ok(false);
    }
    match pane.info() {
        Ok(_) => Ok(true),
        Err(error) => end::confirm(&pane.daemon, error).map(|()| false),
    }
}

/// Points the pane's pipe at this process.
fn pipe(pane: &Pane) -> Result<Source, Failure> {
    let mut pipe = pane.daemon.host().output_pipe()?;
    let at = escape::shell(pipe.dir())?;
    // With `-I` as well, tmux notices at once when the command ends.
    pane.open_pipe("-IO", OutputPipe::command(&at).as_ref())?;
    let mut pace = Pace::new(pane.deadline(pane.limits().timeout));
    while !pipe.becomes_ready(pane.deadline(SILENCE))? {
        if !pane.read::<Vitals>()?.piped || !pace.pause() {
            let cause = io::Error::other(format!("tmux's shell could not open a FIFO in {at}"));
            return Err(Error::io(format!("watch pane {pane}"), cause).into());
        }
    }
    Ok(Source::Pipe(pipe))
}
