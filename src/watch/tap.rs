//! Getting a pane's output out of tmux: through its pipe, or failing that a control client.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::PollFlags;

use super::control::{Connection, Line};
use super::feed::readable;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::command::escape;
use crate::host::os;
use crate::objects::pane::{PIPED, Pane};
use crate::objects::session::Session;
use crate::record::row;
use crate::transport::stream;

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
    /// `cat` copies the pipe into `data` for as long as `_life` is open, so the pipe closes when this
    /// process lets go or dies, and we never have to close one that may be somebody else's by then.
    Pipe { data: File, _life: File },
    Control {
        connection: Connection,
        session: Session,
    },
}

impl Tap {
    pub fn open(pane: &Pane, risk_control: bool) -> Result<Self> {
        let pid = pane.read::<Vitals>()?.pid;
        let source = match pipe(pane) {
            Err(Error::PaneBusy { reason, .. }) if reason == PIPED => {
                pane.daemon.require(if risk_control {
                    Since::CONTROL_USABLE
                } else {
                    Since::CONTROL_SAFE
                })?;
                let session = pane.session()?;
                Source::Control {
                    connection: Connection::attach(&session, true)?,
                    session,
                }
            }
            source => source?,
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
                ended = self.pid.is_none_or(os::has_ended) && !self.is_alive()?;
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
            Source::Pipe { data, .. } => vec![data.as_fd()],
            Source::Control { connection, .. } => connection.fds().into(),
        }
    }

    /// False when the source will bring no more.
    fn read(&mut self, buffer: &mut [u8], deliver: &mut impl FnMut(&[u8])) -> Result<bool> {
        match &mut self.source {
            Source::Pipe { data, .. } => {
                let count = stream::read_some(data, buffer)?;
                deliver(&buffer[..count.unwrap_or(0)]);
                Ok(count != Some(0))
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
        if matches!(source, Source::Pipe { .. }) {
            drop(source);
            Pace::new(Deadline::after(Duration::from_secs(2)))
                .until(|| !Self::vitals(&pane).is_ok_and(|vitals| vitals.piped));
        }
    }
}

fn pipe(pane: &Pane) -> Result<Source> {
    let dir = os::private_dir(&std::env::temp_dir())?;
    let (at, life) = (escape::shell(dir.path())?, dir.path().join("life"));
    let data = os::fifo(&dir.path().join("data"))?;
    let _life = os::fifo(&life).and_then(|_reader| {
        File::options()
            .write(true)
            .open(&life)
            .map_err(|error| Error::unsent("open a FIFO", error))
    })?;
    // Each FIFO is opened both ways first, so that nothing blocks if we have already died. With `-I`
    // tmux notices at once when the pipe closes; it would type anything printed into the pane, so
    // stdout is given up first. The dot says that all is ready.
    let script = format!(
        "exec 3<&0 4<>{at}/data >{at}/data 4<>{at}/life <{at}/life 4<&-; rm -rf {at}; printf . || exit; \
         cat <&3 & exec >&- 3<&-; read -r _; kill $!"
    );
    pane.open_pipe("-IO", script.as_ref())?;
    let call = pane.daemon.call();
    let mut pace = Pace::new(Deadline::after(call.tmux.timeout));
    loop {
        let _ = stream::wait_for(data.as_fd(), PollFlags::IN, Deadline::after(SILENCE));
        if stream::read_some(&data, &mut [0])? == Some(1) {
            return Ok(Source::Pipe { data, _life });
        } else if !pane.read::<Vitals>()?.piped || !pace.pause() {
            return Err(Error::io(
                format!("watch pane {pane}"),
                std::io::Error::other(format!("tmux's shell could not open a FIFO in {at}")),
            ));
        }
    }
}
