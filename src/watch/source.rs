//! Getting a pane's output to a watch: from its store, or failing that a control client.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::control::{CHUNK, Connection, Notification};
use super::end::unless_gone;
use super::feed::Feed;
use super::follower::{Action, Ending, Follower, Observation};
use super::furthest::Furthest;
use super::worker::{self, Woken};
use crate::base::error::{Error, Result};
use crate::command::Operate;
use crate::host::store::{Piece, Reader};
use crate::objects::pane::Pane;
use crate::objects::pane::store::Member;
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::record::declare::row;

/// How long the thread gives one look at the store. Dropping the watch waits for that.
const PATIENCE: Duration = Duration::from_secs(5);
/// How much a watch that loses nothing reads ahead of its reader.
const READ_AHEAD: usize = 1 << 20;
/// How often such a watch looks whether the store is about to go, while it waits for its reader.
const CHECK_UP: Duration = Duration::from_secs(1);

const CUT_OFF: &str = "the watch was cut off while the pane lives on: \
                       its pipe was closed or replaced, or it moved";

row! {
    pub(crate) PaneStatus {
        dead: bool = "pane_dead",
        pid: Option<u32> = "pane_pid",
        #[cfg_attr(not(feature = "screen"), expect(dead_code, reason = "a mirror needs it"))]
        height: u32 = "pane_height",
    }
}

/// Whether a watch wants any more output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wants {
    More,
    NoMore,
}

/// The part of a store's bytes that one watch is for.
pub(super) trait Extent: Send {
    /// Whether the watch waits for its reader, and leaves what is unread in the store. Otherwise it
    /// takes all that comes, and its feed drops the oldest.
    fn waits_for_its_reader(&self) -> bool {
        true
    }

    /// Gives `feed` its part of the `bytes` that `reader` has just read. They may be none.
    fn pass_on(&mut self, bytes: &[u8], reader: &Reader, feed: &Feed<u8>) -> Result<Wants>;

    /// Tells `feed` of bytes that the store no longer has.
    fn lose(&mut self, count: u64, feed: &Feed<u8>) -> Result<()> {
        feed.lose(count);
        Ok(())
    }
}

/// All that the pane prints.
pub(super) struct Everything;

impl Extent for Everything {
    fn waits_for_its_reader(&self) -> bool {
        false
    }

    fn pass_on(&mut self, bytes: &[u8], _: &Reader, feed: &Feed<u8>) -> Result<Wants> {
        feed.push(bytes);
        Ok(Wants::More)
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
    Store(Box<Member>, Box<dyn Extent>),
    /// A control client, and the session that it is attached to.
    Control(Connection, Session),
}

impl Source {
    pub fn stored(
        pane: &Pane,
        pid: Option<u32>,
        mut member: Member,
        extent: impl Extent + 'static,
    ) -> Self {
        member.detach(PATIENCE);
        let route = Route::Store(Box::new(member), Box::new(extent));
        let pane = pane.detached();
        Self { pane, pid, route }
    }

    pub fn by_control(pane: &Pane, pid: Option<u32>, takes_the_risk: bool) -> Result<Self> {
        quirks::require_control_client(&pane.daemon, takes_the_risk)?;
        let session = pane.session()?;
        let route = Route::Control(Connection::attach(&session, true)?, session.detached());
        let pane = pane.detached();
        Ok(Self { pane, pid, route })
    }

    /// The offset of its next byte.
    pub fn offset(&self) -> u64 {
        match &self.route {
            Route::Store(member, _) => member.reader.offset(),
            Route::Control(..) => 0,
        }
    }

    /// What its watch keeps abreast of, if that takes all that comes from a store.
    pub fn furthest(&self) -> Option<Furthest> {
        match &self.route {
            Route::Store(member, extent) if !extent.waits_for_its_reader() => {
                Some(Furthest::of(&self.pane.daemon, member.reader.store()))
            }
            _ => None,
        }
    }

    /// Gives the output to `feed` until the pane ends, or until `stop`.
    pub fn follow(&mut self, stop: &UnixStream, feed: &Feed<u8>) -> Result<()> {
        let mut buffer = vec![0; CHUNK];
        let (mut follower, mut action) = Follower::START;
        loop {
            let observation = match action {
                Action::Listen(time) => match self.listen(stop, time, &mut buffer, feed)? {
                    Some(observation) => observation,
                    None => return Ok(()),
                },
                Action::CheckProcess => self.check_process(),
                Action::AskTmux => self.ask_tmux().unwrap_or_else(Observation::Failed),
                Action::CheckStore => self.check_store().unwrap_or_else(Observation::Failed),
                Action::End(Ending::Clean) => return Ok(()),
                Action::End(Ending::CutOff) => return Err(self.pane.busy(CUT_OFF)),
                Action::End(Ending::Failed(error)) => return Err(error),
            };
            (follower, action) = follower.next(observation);
        }
    }

    /// Waits up to `time` for output, and passes it on. `None` once no more is wanted.
    fn listen(
        &mut self,
        stop: &UnixStream,
        time: Duration,
        buffer: &mut [u8],
        feed: &Feed<u8>,
    ) -> Result<Option<Observation>> {
        let pane = &self.pane;
        match &mut self.route {
            // A flood never lets it wait, which is where it would see `stop`.
            _ if feed.is_closed() => Ok(None),
            Route::Store(member, extent) => {
                let reader = &mut member.reader;
                let read = match extent.waits_for_its_reader() && !has_room(pane, reader, feed)? {
                    true => Ok(Piece::Delay),
                    false => reader.next(buffer, Some(stop.as_fd()), pane.deadline(time)),
                };
                // To say that it leaves, it would have to connect again.
                member.is_counted &= !matches!(read, Err(Error::Unreachable { .. }));
                pass_on(read?, buffer, &member.reader, &mut **extent, feed)
            }
            Route::Control(connection, session) => {
                match worker::wait(stop, connection.fds(), pane.deadline(time)) {
                    Woken::Stop => Ok(None),
                    woken => hear(pane, connection, session, feed).map(|is_open| match woken {
                        _ if !is_open => Some(Observation::Closed),
                        Woken::Readable => Some(Observation::Output),
                        _ => Some(Observation::Silence),
                    }),
                }
            }
        }
    }

    fn check_process(&self) -> Observation {
        match self.pid {
            Some(pid) if !self.pane.daemon.host().process_has_ended(pid) => {
                Observation::ProcessRuns
            }
            _ => Observation::ProcessGone,
        }
    }

    fn check_store(&self) -> Result<Observation> {
        Ok(match &self.route {
            Route::Store(member, _) if member.reader.store().is_copying()? => {
                Observation::StoreCopies
            }
            _ => Observation::StoreRests,
        })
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
}

/// Waits a while for the watch's reader to catch up. A store that has lost its pipe is about to go,
/// so there is always room for the rest of that.
fn has_room(pane: &Pane, reader: &mut Reader, feed: &Feed<u8>) -> Result<bool> {
    if !reader.known().has_the_pipe || feed.comes_below(READ_AHEAD, pane.deadline(CHECK_UP)) {
        return Ok(true);
    }
    reader.try_to_list().map(|_| false)
}

/// Gives `feed` what `extent` wants of `piece`. `None` once no more is wanted.
fn pass_on(
    piece: Piece,
    buffer: &[u8],
    reader: &Reader,
    extent: &mut dyn Extent,
    feed: &Feed<u8>,
) -> Result<Option<Observation>> {
    let (count, observation) = match piece {
        Piece::Stopped => return Ok(None),
        Piece::Bytes(count) => (count, Observation::Output),
        Piece::Gap(lost) => extent.lose(lost, feed).map(|()| (0, Observation::Output))?,
        Piece::Delay => (0, Observation::Output),
        Piece::Silence => (0, Observation::Silence),
        Piece::End => (0, Observation::Closed),
    };
    let wants = extent.pass_on(&buffer[..count], reader, feed)?;
    Ok((wants == Wants::More).then_some(observation))
}

/// Gives `feed` what a control client has been told of `pane`. False if it will be told no more.
fn hear(pane: &Pane, client: &mut Connection, session: &Session, feed: &Feed<u8>) -> Result<bool> {
    let mut changed = false;
    let is_open = client.read(|notification| match notification {
        Notification::Output(id, bytes) if id == pane.id() => feed.push(&bytes),
        Notification::Changed => changed = true,
        _ => {}
    })?;
    // A control client hears only of the panes in its own session.
    Ok(is_open && !(changed && has_left(pane, session)?))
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
