//! A pane's output, kept on tmux's machine for any process to read.

use std::fmt;

use super::feed::Feed;
use super::output::PaneWatch;
use super::source::{Extent, Source, Wants};
use crate::base::error::{Error, Kind, Result};
use crate::command::{Operate, operate_through};
use crate::host::store::{Contents, Reader, Request, Store};
use crate::objects::pane::Pane;

/// The newest of what a pane has printed, byte for byte; see [`Pane::log`].
///
/// An *offset* counts bytes from the log's start, and means the same in every process. Dropping
/// this changes nothing: the log goes on until it is [stopped](Self::stop) or its pane goes.
#[derive(Clone)]
pub struct Log {
    pane: Pane,
    store: Store,
}

operate_through!(Log, pane);

impl Pane {
    /// Starts a log of what the pane prints, or joins the one that is there.
    ///
    /// The log outlives this process. It is in a folder on tmux's machine that only its owner can
    /// read, keeps the newest 64 MiB unless it is [told](Log::keep) otherwise, and goes when the
    /// pane does. To have a program's first byte, make its pane [`logged`](crate::Split::logged).
    ///
    /// If watches or a file are following the pane already, the log starts where the first of them
    /// did, so that all have the same offsets.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let start = pane.log()?.end()?;
    /// pane.run("echo answer=$((6 * 7))")?;
    ///
    /// // Any process can do this, at any later time.
    /// let mut lines = pane.log()?.watch_from(start)?.plain_lines();
    /// while lines.recv_timeout(patience)?.expect("the shell lives") != "answer=42" {}
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error). [`PaneDead`](Error::PaneDead) if the program has ended and there
    /// is no log to join. [`PaneBusy`](Error::PaneBusy) if somebody else has the pane's pipe, which
    /// is left alone. [`Io`](Error::Io) names a folder that cannot be made, or a missing program.
    #[doc(alias = "pipe-pane")]
    pub fn log(&self) -> Result<Log> {
        let (store, _) = self.operate(Self::start_log)?;
        let pane = self.clone();
        Ok(Log { pane, store })
    }
}

impl Log {
    /// Returns a number that tells this log from any other, in every process. Keep it beside an
    /// offset: once a log has been stopped, the pane's next one counts from 0 again.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// let first = pane.log()?;
    /// assert_eq!(pane.log()?.id(), first.id());
    /// first.stop()?;
    /// assert_ne!(pane.log()?.id(), first.id());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn id(&self) -> u64 {
        self.store.id()
    }

    /// Returns the offset that the next byte will have. The log is a moment behind the screen.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let quiet = tmuxkit::NewSession::new().argv(["cat", "-"]).logged();
    /// assert_eq!(server.new_session(quiet)?.pane.log()?.end()?, 0);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error). [`NotFound`](Error::NotFound) also means that the log has been
    /// stopped. [`Io`](Error::Io) says so if a full disk has ended it.
    pub fn end(&self) -> Result<u64> {
        self.operate(|log| {
            let (store, contents) = log.find()?;
            store.require_sound(&contents)?;
            Ok(contents.stored.end)
        })
    }

    /// Follows the log from `offset`, and then what the pane goes on to print. The watch ends with
    /// the pane's program, or when the log is stopped.
    ///
    /// It can be read at any pace. It gives a [`Gap`](Error::Gap) only for bytes that the log no
    /// longer keeps. A reader that has noted its [`offset`](PaneWatch::offset) can go on from there
    /// after a crash or a lost connection, with nothing lost or doubled.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use std::io::Read;
    ///
    /// let program = tmuxkit::NewSession::new().argv(["printf", "one two"]);
    /// let log = server.new_session(program.logged().drain_on_exit())?.pane.log()?;
    /// let mut first = log.watch_from(0)?;
    /// first.read_exact(&mut [0; 4])?;
    ///
    /// let mut rest = String::new();
    /// log.watch_from(first.offset())?.read_to_string(&mut rest)?;
    /// assert_eq!(rest, "two");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`end`](Self::end), and [`InvalidInput`](Error::InvalidInput) for an offset past that.
    /// After a full disk the watch gives what was logged, and then the error.
    pub fn watch_from(&self, offset: u64) -> Result<PaneWatch> {
        self.operate(|log| {
            let (store, contents) = log.find()?;
            let (oldest, end) = (contents.oldest_kept(), contents.stored.end);
            if offset > end {
                let reason = format!("{offset} is past the log's end, which is {end}");
                return Err(Error::invalid("offset", reason));
            }
            let member = log.pane.join_this_store(&store, contents)?;
            let mut member = member.ok_or_else(|| log.not_found())?;
            member.reader.start_at(offset.max(oldest));
            let feed = Feed::new(usize::MAX, "bytes")?;
            feed.move_to(offset);
            feed.lose(oldest.saturating_sub(offset));
            let source = Source::stored(&log.pane, None, member, UntilStopped { end: None });
            PaneWatch::start(&self.pane, feed, source)
        })
    }

    /// Has the log keep its newest `bytes`, for every process. Older ones are dropped, at once and
    /// from then on. The folder can take up to 6 MiB more than that.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.log()?.keep(1 << 30)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error). [`NotFound`](Error::NotFound) also means that the log has been
    /// stopped.
    pub fn keep(&self, bytes: u64) -> Result<()> {
        self.operate(|log| {
            let answer = log.find()?.0.ask(Request::Keep(bytes))?;
            let answer = answer.filter(Contents::is_log);
            answer.map(drop).ok_or_else(|| log.not_found())
        })
    }

    /// Ends the log, for every process. Its bytes are removed, and the pane's pipe is closed, as
    /// soon as no watch or file is following the pane.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// let log = pane.log()?;
    /// log.stop()?;
    /// assert!(log.end().is_err_and(|error| error.is_not_found()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`keep`](Self::keep).
    pub fn stop(&self) -> Result<()> {
        self.operate(|log| {
            let (store, _) = log.find()?;
            if store.ask(Request::Stop)?.is_none() {
                log.pane.forget(&store);
            }
            Ok(())
        })
    }

    /// Its store, if the pane still has that as its log.
    fn find(&self) -> Result<(Store, Contents)> {
        let is_this =
            |(store, contents): &(Store, Contents)| store.id() == self.id() && contents.is_log();
        let found = self.pane.store()?.filter(is_this);
        found.ok_or_else(|| self.not_found())
    }

    fn not_found(&self) -> Error {
        Error::not_found(Kind::Log, format_args!("of pane {}", self.pane))
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Log").field(&self.pane).finish()
    }
}

/// All that a store gets for as long as it is a log.
struct UntilStopped {
    /// Where the store ended when it was first seen to be no log.
    end: Option<u64>,
}

impl Extent for UntilStopped {
    fn pass_on(&mut self, bytes: &[u8], reader: &Reader, feed: &Feed<u8>) -> Result<Wants> {
        feed.push(bytes);
        let known = reader.known();
        self.end = self.end.or((!known.is_log()).then_some(known.stored.end));
        Ok(match self.end {
            Some(end) if reader.offset() >= end => Wants::NoMore,
            _ => Wants::More,
        })
    }
}
