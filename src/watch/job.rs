//! Watching the bytes of one logged job.

use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::feed::Feed;
use super::follower::may_pass;
use super::output::PaneWatch;
use super::source::{Extent, Source, Wants};
use crate::base::error::{Error, Kind, Result};
use crate::command::Operate;
use crate::drive::{Cutter, Job};
use crate::host::store::Reader;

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
    /// logged, and [`NotFound`](Error::NotFound) if its log has been stopped.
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
        if !self.cutter.knows_its_end() {
            match self.job.end_in_log() {
                // The watch finds out by itself that the pane has ended.
                Err(Error::PaneDead { .. }) => {}
                Err(error) if may_pass(&error) => {}
                end => self.cutter.end_at(end?),
            }
            self.checked = self.job.clock().now();
        }
        Ok(())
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
        match (self.cutter.is_done(), self.cutter.has_begun()) {
            (false, _) => Ok(Wants::More),
            (true, true) => Ok(Wants::NoMore),
            (true, false) => {
                let what = format_args!("that shows where {:?} printed", self.job);
                Err(Error::not_found(Kind::Log, what))
            }
        }
    }

    /// The last marker may be among the bytes that are lost.
    fn lose(&mut self, count: u64, feed: &Feed<u8>) -> Result<()> {
        self.check()?;
        feed.lose(self.cutter.lose(count));
        Ok(())
    }
}
