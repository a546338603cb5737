//! Getting a pane's output out of tmux: through its pipe, or failing that a control client.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::control::{CHUNK, Connection, Notification};
use super::end::unless_gone;
use super::follower::{Action, Ending, Follower, Observation, SILENCE};
use super::worker::{self, Woken};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::{Failure, Obstacle, Operate, escape};
use crate::host::OutputPipe;
use crate::host::stream::Received;
use crate::objects::pane::Pane;
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::record::declare::row;

/// How long tmux has to notice that its pipe was let go.
const RELEASE: Duration = Duration::from_secs(2);

const CUT_OFF: &str = "the watch was cut off while the pane lives on: \
                       its pipe was closed or replaced, or it moved";

row! {
    pub(super) PaneStatus {
        dead: bool = "pane_dead",
        pid: Option<u32> = "pane_pid",
        piped: bool = "pane_pipe",
    }
}

/// The output of one pane.
pub(super) struct Source {
    pane: Pane,
    /// The pane's program, when tmux was last asked.
    pid: Option<u32>,
    route: Route,
}

enum Route {
    Pipe(OutputPipe),
    /// A control client, and the session that it is attached to.
    Control(Connection, Session),
}

impl Source {
    pub fn open(pane: &Pane, pid: Option<u32>, risk_control: bool) -> Result<Self> {
        let route = match pipe(pane) {
            Err(Failure::Blocked(Obstacle::Piped, _)) if pane.daemon.host().takes_descriptors() => {
                quirks::require_control_client(&pane.daemon, risk_control)?;
                let session = pane.session()?;
                Route::Control(Connection::attach(&session, true)?, session.detached())
            }
            pipe => Route::Pipe(pipe.map_err(Failure::into_error)?),
        };
        // Other watches may come to share this, so the first one's cancel must not end it.
        let pane = pane.detached();
        Ok(Self { pane, pid, route })
    }

    /// Gives the output to `deliver` until the pane ends, or until `stop`.
    pub fn follow(mut self, stop: &UnixStream, deliver: impl Fn(&[u8])) -> Result<()> {
        let mut buffer = vec![0; CHUNK];
        let (mut follower, mut action) = Follower::START;
        loop {
            let observation = match action {
                Action::Listen(time) => match self.wait(stop, time) {
                    Woken::Stop => break,
                    // This reads after a silence too: on macOS `poll` never reports a FIFO's end.
                    woken => self.read(woken, &mut buffer, &deliver)?,
                },
                Action::CheckProcess => self.check_process(),
                Action::AskTmux => self.ask_tmux().unwrap_or_else(Observation::Failed),
                Action::End(Ending::Clean) => return Ok(()),
                Action::End(Ending::CutOff) => return Err(self.pane.busy(CUT_OFF)),
                Action::End(Ending::Failed(error)) => return Err(error),
            };
            (follower, action) = follower.next(observation);
        }
        self.close();
        Ok(())
    }

    fn wait(&self, stop: &UnixStream, time: Duration) -> Woken {
        let deadline = self.pane.deadline(time);
        match &self.route {
            Route::Pipe(pipe) => worker::wait(stop, [pipe.as_fd()], deadline),
            Route::Control(connection, _) => worker::wait(stop, connection.fds(), deadline),
        }
    }

    fn read(
        &mut self,
        woken: Woken,
        buffer: &mut [u8],
        deliver: impl Fn(&[u8]),
    ) -> Result<Observation> {
        let is_open = match &mut self.route {
            Route::Pipe(pipe) => match pipe.read(buffer)? {
                Received::Bytes(count) => {
                    deliver(&buffer[..count]);
                    return Ok(Observation::Output);
                }
                received => received != Received::End,
            },
            Route::Control(connection, session) => {
                let mut changed = false;
                let is_open = connection.read(|notification| match notification {
                    Notification::Output(pane, bytes) if pane == self.pane.id() => deliver(&bytes),
                    Notification::Changed => changed = true,
                    _ => {}
                })?;
                // A control client hears only of the panes in its own session.
                is_open && !(changed && has_left(&self.pane, session)?)
            }
        };
        Ok(match woken {
            _ if !is_open => Observation::Closed,
            Woken::Readable => Observation::Output,
            _ => Observation::Silence,
        })
    }

    fn check_process(&self) -> Observation {
        match self.pid {
            Some(pid) if !self.pane.daemon.host().process_has_ended(pid) => {
                Observation::ProcessRuns
            }
            _ => Observation::ProcessGone,
        }
    }

    fn ask_tmux(&mut self) -> Result<Observation> {
        let status = unless_gone(&self.pane.daemon, status(&self.pane))?;
        // From 3.8 the pipe closes and the pid goes before the pane counts as dead.
        self.pid = status.filter(|it| !it.dead).and_then(|it| it.pid);
        Ok(match self.pid {
            Some(_) => Observation::PaneLives,
            None => Observation::PaneEnded,
        })
    }

    /// Lets go, and gives tmux a moment to notice, so that the pane can be piped again at once.
    fn close(self) {
        if let Route::Pipe(pipe) = self.route {
            drop(pipe);
            let is_piped = || status(&self.pane).is_ok_and(|status| status.piped);
            Pace::new(self.pane.deadline(RELEASE)).until(|| !is_piped());
        }
    }
}

/// Asks with little patience, since dropping a watch waits for its thread.
fn status(pane: &Pane) -> Result<PaneStatus> {
    pane.operate_waiting(Duration::ZERO, |pane, _| pane.read())
}

/// Whether `pane` lives on outside `session`.
fn has_left(pane: &Pane, session: &Session) -> Result<bool> {
    let panes = unless_gone(&pane.daemon, session.panes())?.unwrap_or_default();
    let is_listed = panes.iter().any(|row| row.pane == *pane);
    Ok(!is_listed && unless_gone(&pane.daemon, status(pane))?.is_some())
}

/// Points the pane's pipe at this process.
fn pipe(pane: &Pane) -> Result<OutputPipe, Failure> {
    let mut pipe = pane.daemon.host().output_pipe()?;
    let at = escape::shell(pipe.dir())?;
    // With `-I` as well, tmux notices at once when the command ends.
    pane.open_pipe("-IO", OutputPipe::command(&at).as_ref())?;
    let mut pace = Pace::new(pane.limits().step());
    while !pipe.becomes_ready(pane.deadline(SILENCE))? {
        if !pane.read::<PaneStatus>()?.piped || !pace.pause() {
            let cause = io::Error::other(format!("tmux's shell could not open a FIFO in {at}"));
            return Err(Error::io(format!("watch pane {pane}"), cause).into());
        }
    }
    Ok(pipe)
}
