//! Watching a pane's output.

use std::fmt;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::feed::Feed;
use super::furthest::Furthest;
use super::source::{Everything, PaneStatus, Source};
use super::worker::Worker;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::command::{Daemon, Failure, Obstacle, Operate};
use crate::objects::pane::Pane;
use crate::objects::quirks;

const DEFAULT_BUFFER: usize = 8 * 1024 * 1024;

/// The most bytes that one `recv_timeout` returns.
const MOST_AT_ONCE: usize = 1024 * 1024;

/// Options for [`Pane::watch_with`].
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// # let patience = std::time::Duration::from_secs(30);
/// use tmuxkit::WatchOptions;
///
/// let mut watch = work.pane.watch_with(WatchOptions::new().buffer(64 * 1024))?;
/// work.pane.send_line("echo hello")?;
/// assert!(watch.recv_timeout(patience)?.is_some());
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WatchOptions {
    buffer: usize,
    risk_control: bool,
}

impl Default for WatchOptions {
    fn default() -> Self {
        Self {
            buffer: DEFAULT_BUFFER,
            risk_control: false,
        }
    }
}

impl WatchOptions {
    /// Creates the default options, with a buffer of 8 MiB.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many unread bytes the watch keeps before it drops the oldest.
    #[must_use]
    pub fn buffer(mut self, bytes: usize) -> Self {
        self.buffer = bytes;
        self
    }

    /// Lets tmux 3.7 watch a pane whose pipe is already in use, by attaching a client in tmux's
    /// control mode. From 3.8 that happens without this option.
    ///
    /// The risk is to the daemon. While any control client is attached, a 3.7 daemon dies if some
    /// session changes its current window and is destroyed in the same instant.
    #[must_use]
    pub fn risk_control_client(mut self) -> Self {
        self.risk_control = true;
        self
    }
}

/// The exact bytes that a pane's program prints, as [`Pane::watch`] follows them. A
/// [`Log`](super::Log) and a logged [`Job`](crate::Job) give one too.
///
/// A watch is also an [`io::Read`]. Reading it that way has no deadline: it blocks until the pane
/// prints or ends. Errors, such as [`Gap`](Error::Gap), then come inside the `io::Error`. Use
/// [`recv_timeout`](Self::recv_timeout) to limit the wait.
pub struct PaneWatch {
    pane: Pane,
    feed: Arc<Feed<u8>>,
    furthest: Option<Furthest>,
    _worker: Worker,
}

impl Pane {
    /// Follows what the pane's program prints, from this call until the program ends.
    ///
    /// A program that is already running may have printed before the watch opens, and tmux can
    /// drop what a program prints just before it ends. To get every byte, make the pane with
    /// [`held`](crate::Split::held) and [`drain_on_exit`](crate::Split::drain_on_exit).
    ///
    /// Any number of processes can watch a pane at once, beside its [`log`](Self::log) and its
    /// [file](Self::pipe_to_file). They share its one pipe through a folder on tmux's machine, so
    /// none can slow the pane or make the daemon grow. The folder goes and the pipe closes when the
    /// last watch is dropped, or its process dies. No client attaches.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let mut watch = work.pane.watch()?;
    /// work.pane.send_line("echo answer=$((6 * 7))")?;
    ///
    /// let mut seen = String::new();
    /// while !seen.contains("answer=42") {
    ///     let bytes = watch.recv_timeout(patience)?.expect("the shell is still running");
    ///     seen += &String::from_utf8_lossy(&bytes);
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error) and [`PaneDead`](Error::PaneDead). A pipe that somebody else set
    /// is never disturbed. From tmux 3.8 such a pane is read through a client in control mode, and
    /// before that the call gives [`Unsupported`](Error::Unsupported).
    #[doc(alias = "pipe-pane")]
    pub fn watch(&self) -> Result<PaneWatch> {
        self.watch_with(WatchOptions::new())
    }

    /// Follows the pane's output as [`watch`](Self::watch) does, with these [`WatchOptions`].
    ///
    /// # Errors
    /// As [`watch`](Self::watch), and [`InvalidInput`](Error::InvalidInput) for a buffer of
    /// 0 bytes.
    pub fn watch_with(&self, options: WatchOptions) -> Result<PaneWatch> {
        if options.buffer == 0 {
            let reason = "it must hold at least one byte";
            return Err(Error::invalid("watch buffer", reason));
        }
        self.operate(|pane| {
            let pid = pane.living_program()?.pid;
            let can_attach = pane.daemon.host().takes_descriptors();
            let source = match pane.join_store() {
                Err(Failure::Blocked(Obstacle::Piped, _)) if can_attach => {
                    Source::by_control(pane, pid, options.risk_control)?
                }
                joined => {
                    let member = joined.map_err(Failure::into_error)?;
                    member.require_sound()?;
                    Source::stored(pane, pid, member, Everything)
                }
            };
            let feed = Feed::new(options.buffer, "bytes")?;
            feed.move_to(source.offset());
            PaneWatch::start(pane, feed, source)
        })
    }

    /// A watch that gives `first`, which ends where `member` is, and then all that this reads.
    #[cfg(feature = "screen")]
    pub(crate) fn watch_on(
        &self,
        pid: Option<u32>,
        member: crate::objects::pane::store::Member,
        first: &[u8],
    ) -> Result<PaneWatch> {
        let source = Source::stored(self, pid, member, Everything);
        let feed = Feed::new(DEFAULT_BUFFER.saturating_add(first.len()), "bytes")?;
        feed.move_to(i128::from(source.offset()) - first.len() as i128);
        feed.push(first);
        PaneWatch::start(self, feed, source)
    }

    /// Refuses a pane that is dead.
    pub(crate) fn living_program(&self) -> Result<PaneStatus> {
        let is_dead = quirks::refuse_dead(self).on_existing(self.target());
        self.call().guard(is_dead).read(&self.target())
    }
}

// All that it shares with its thread is behind locks.
impl UnwindSafe for PaneWatch {}
impl RefUnwindSafe for PaneWatch {}

impl PaneWatch {
    /// Waits up to `timeout` for the next bytes. Returns `None` once the pane has ended and
    /// everything has been read.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// use tmuxkit::{Error, NewSession};
    ///
    /// let quiet = server.new_session(NewSession::new().argv(["cat", "-"]))?.pane;
    /// let mut watch = quiet.watch()?;
    /// let nothing = watch.recv_timeout(Duration::from_millis(10));
    /// assert!(matches!(nothing, Err(Error::WaitTimedOut { .. })));
    ///
    /// quiet.send_text("x")?; // The terminal echoes it.
    /// assert_eq!(watch.recv_timeout(patience)?, Some(b"x".to_vec()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`WaitTimedOut`](Error::WaitTimedOut) and [`Gap`](Error::Gap) leave the watch usable.
    /// [`PaneBusy`](Error::PaneBusy) ends it, and means that somebody closed or replaced the pipe.
    /// [`Io`](Error::Io) ends it if the disk is full. If the output stops and the daemon cannot be
    /// asked why, the watch ends with that error.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Vec<u8>>> {
        self.receive(MOST_AT_ONCE, timeout)
    }

    /// As [`recv_timeout`](Self::recv_timeout), but never waits. It is [`Pending`](Poll::Pending)
    /// if nothing has come.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use std::task::Poll;
    ///
    /// let quiet = server.new_session(tmuxkit::NewSession::new().argv(["cat", "-"]))?.pane;
    /// assert_eq!(quiet.watch()?.try_recv()?, Poll::Pending);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`recv_timeout`](Self::recv_timeout), except that it cannot time out.
    pub fn try_recv(&mut self) -> Result<Poll<Option<Vec<u8>>>> {
        self.poll(self.daemon().deadline(Duration::ZERO))
    }

    /// Returns the offset of the next byte that it will give. It moves past a
    /// [`Gap`](Error::Gap) when that is reported.
    ///
    /// It is the same in every watch of the pane, and [`Log::watch_from`](super::Log::watch_from)
    /// goes on from it. With no log, it counts from where the first of the open watches began.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat", "-"]))?.pane;
    /// let mut watch = pane.watch()?;
    /// pane.send_text("x")?; // The terminal echoes it.
    /// watch.recv_timeout(patience)?;
    /// assert_eq!(watch.offset(), 1);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn offset(&self) -> u64 {
        self.feed.unread().start
    }

    /// The offset that follows all the bytes which have come.
    pub(super) fn arrived(&self) -> u64 {
        self.feed.unread().end
    }

    /// Starts the thread that fills `feed` from `source`.
    pub(super) fn start(pane: &Pane, feed: Feed<u8>, mut source: Source) -> Result<Self> {
        let (feed, furthest) = (Arc::new(feed), source.furthest());
        let (filling, ending) = (feed.clone(), feed.clone());
        let worker = Worker::spawn(
            move |stop| source.follow(stop, &filling),
            move |end| ending.close(end),
        )?;
        Ok(Self {
            pane: pane.clone(),
            feed,
            furthest,
            _worker: worker,
        })
    }

    pub(super) fn poll(&self, deadline: Deadline) -> Result<Poll<Option<Vec<u8>>>> {
        self.abreast(deadline, || self.feed.poll(MOST_AT_ONCE, deadline))
    }

    fn receive(&self, most: usize, timeout: Duration) -> Result<Option<Vec<u8>>> {
        let deadline = self.daemon().deadline(timeout);
        self.abreast(deadline, || self.feed.take(most, deadline))
    }

    fn abreast<T>(&self, deadline: Deadline, read: impl FnOnce() -> T) -> T {
        match &self.furthest {
            Some(furthest) => furthest.abreast(&self.feed, deadline, read),
            None => read(),
        }
    }

    pub(super) fn daemon(&self) -> &Daemon {
        &self.pane.daemon
    }
}

/// A descriptor to give to `poll` or an event loop. It is readable for as long as
/// [`try_recv`](PaneWatch::try_recv) has bytes, an error or the end to give. Never read from it.
/// A [`Cancel`](crate::Cancel) does not make it readable.
impl AsFd for PaneWatch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.feed.as_fd()
    }
}

impl io::Read for PaneWatch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let bytes = self
            .receive(buffer.len(), Duration::MAX)
            .map_err(io::Error::other)?
            .unwrap_or_default();
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Drop for PaneWatch {
    fn drop(&mut self) {
        // Its thread may be waiting for room.
        self.feed.close(Ok(()));
    }
}

impl fmt::Debug for PaneWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PaneWatch").field(&self.pane).finish()
    }
}
