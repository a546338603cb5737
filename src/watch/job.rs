//! Watching the bytes of one logged job.

use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::feed::Feed;
use super::follower::may_pass;
use super::output::PaneWatch;
use super::source::{Extent, Source, Wants};
use crate::base::error::{Error, Kind, Result};
use crate::command::Operate;
use crate::drive::{Cutter, EndInLog, Job};
use crate::host::store::{Flow, Reader};

/// How often the job is asked whether it has been cut short, and so will print no last marker.
const CHECK_UP: Duration = Duration::from_millis(250);
/// What the terminal shows when a job is cut short, and when its shell is then typed at.
const SIGNS_OF_AN_END: [&str; 3] = ["^C", "^Z", "_tmuxkit="];

impl Job {
    /// Follows the exact bytes that a [logged](crate::Run::logged) job prints, from its first until
    /// it ends. Any process may, at any pace, and also once the job has ended.
    ///
    /// If the job is cut short while it is being watched, as by Ctrl-C, the watch may also give the
    /// prompt that follows.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::Run;
    ///
    /// let build = pane.start(Run::new("echo compiling; echo linking").logged())?;
    /// let lines: Vec<_> = build.watch()?.plain_lines().collect::<Result<_, _>>()?;
    /// assert_eq!(lines, ["compiling", "linking"]);
    /// assert!(build.wait(patience)?.success());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait). [`InvalidInput`](Error::InvalidInput) if the job is not
    /// logged, and [`NotFound`](Error::NotFound) if its log has been stopped, or does not show
    /// where it ended.
    pub fn watch(&self) -> Result<PaneWatch> {
        self.operate(|job| {
            let Some(cutter) = job.cutter() else {
                let reason = "it is not logged; start it with `Run::logged`";
                return Err(Error::invalid("job", reason));
            };
            let pane = job.pane();
            let stopped = || Error::not_found(Kind::Log, format_args!("of {job:?}"));
            let (store, contents) = job.its_store()?.ok_or_else(stopped)?;
            let mut member = pane
                .join_this_store(&store, contents)?
                .ok_or_else(stopped)?;
            member.reader.start_at(cutter.offset());
            let feed = Feed::new(usize::MAX, "bytes")?;
            feed.move_to(cutter.offset());
            let mut own = OwnBytes {
                job: job.clone(),
                cutter,
                checked: job.clock().now(),
            };
            own.check()?;
            own.job = job.detached();
            PaneWatch::start(self.pane(), feed, Source::stored(pane, None, member, own))
        })
    }
}

/// The bytes between a job's markers.
struct OwnBytes {
    job: Job,
    cutter: Cutter,
    /// When the job was last asked whether it has ended.
    checked: Instant,
}

impl OwnBytes {
    fn check(&mut self) -> Result<()> {
        if self.cutter.knows_its_end() {
            return Ok(());
        }
        let end = match self.job.end_in_log() {
            // The watch finds out by itself that the pane has ended.
            Err(Error::PaneDead { .. }) => EndInLog::NotYet,
            Err(error) if may_pass(&error) => EndInLog::NotYet,
            end => end?,
        };
        self.checked = self.job.clock().now();
        match end {
            EndInLog::NotYet => {}
            EndInLog::At(end) => self.cutter.end_at(Some(end)),
            // All that a full disk has left is the job's, and the reader then names the cause.
            EndInLog::Unknown if self.is_in_a_full_log()? => {}
            EndInLog::Unknown => {
                let what = format_args!("that shows where {:?} ended", self.job);
                return Err(Error::not_found(Kind::Log, what));
            }
        }
        Ok(())
    }

    fn is_in_a_full_log(&self) -> Result<bool> {
        let store = self.job.its_store()?;
        Ok(store.is_some_and(|(_, contents)| contents.flow == Flow::Full))
    }
}

impl Extent for OwnBytes {
    fn pass_on(&mut self, bytes: &[u8], _: &Reader, feed: &Feed<u8>) -> Result<Wants> {
        let has_a_sign = || SIGNS_OF_AN_END.iter().any(|sign| bytes.contains_str(sign));
        if self.job.clock().since(self.checked) >= CHECK_UP || has_a_sign() {
            self.check()?;
        }
        let had_begun = self.cutter.has_begun();
        let own = self.cutter.take(bytes);
        if !had_begun {
            feed.move_to(self.cutter.offset() - own.len() as u64);
        }
        feed.push(&own);
        Ok(if self.cutter.is_done() {
            Wants::NoMore
        } else {
            Wants::More
        })
    }

    /// The last marker may be among the bytes that are lost.
    fn lose(&mut self, count: u64, feed: &Feed<u8>) -> Result<()> {
        self.check()?;
        feed.lose(self.cutter.lose(count));
        Ok(())
    }
}
