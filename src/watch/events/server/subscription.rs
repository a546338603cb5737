//! One stream's dealings with tmux: it looks, puts right what is amiss, and queues the events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::journal::Position;
use super::look::Look;
use super::members::{Membership, run_unless_skipped, skip_if};
use super::tracker::Tracker;
use crate::base::error::Result;
use crate::base::operation::Limits;
use crate::command::{Daemon, Operate};
use crate::watch::events::stream::EventFeed;

/// Dropping it gives up its share of the hooks.
pub(super) struct Subscription {
    source: Source,
    tracker: Tracker,
    feed: Arc<EventFeed>,
    /// When it last had something to tell.
    changed: Instant,
}

/// Where the looks come from.
struct Source {
    /// The daemon as the caller has it, for the handles in events.
    owner: Daemon,
    /// The same daemon, reached through its socket. Calls to it make no stream look.
    direct: Daemon,
    membership: Membership,
    has_sessions: bool,
}

impl Subscription {
    /// Joins the streams of `daemon`, and sets the hooks unless they are there.
    pub fn open(daemon: &Daemon, feed: Arc<EventFeed>) -> Result<Self> {
        let direct = daemon.by_socket();
        let mut source = Source {
            owner: daemon.clone(),
            membership: Membership::join(&direct)?,
            direct: direct.clone(),
            has_sessions: true,
        };
        let look = source.look(&direct, None)?;
        (source.membership).strike_off_the_dead(&direct, &look.members)?;
        let mut subscription = Self {
            source,
            tracker: Tracker::new(daemon, look),
            feed,
            changed: daemon.clock().now(),
        };
        subscription.deliver();
        Ok(subscription)
    }

    pub fn since_change(&self) -> Duration {
        self.source.owner.clock().since(self.changed)
    }

    /// Queues the events up to now, as one operation under `limits`.
    pub fn catch_up(&mut self, limits: Limits) -> Result<()> {
        self.source.direct.under(limits).operate(|daemon| {
            loop {
                let look = self.source.look(daemon, Some(&self.tracker.position))?;
                let has_long_head = look.journal.has_long_head;
                self.tracker.advance(look);
                self.deliver();
                if has_long_head {
                    turn_page(daemon, &self.tracker.position)?;
                }
                if self.tracker.is_settled() {
                    return Ok(());
                }
            }
        })
    }

    /// Queues the last events, once the daemon has gone.
    pub fn finish(&mut self) {
        self.tracker.finish();
        self.deliver();
    }

    fn deliver(&mut self) {
        let events = self.tracker.take_events();
        if !events.is_empty() {
            self.changed = self.source.owner.clock().now();
            self.feed.push(&events);
        }
    }
}

impl Source {
    /// Takes a look. If this stream has been struck off or the hooks are amiss, it puts that right
    /// and takes another.
    fn look(&mut self, daemon: &Daemon, since: Option<&Position>) -> Result<Look> {
        let mut look = Look::take(daemon, &self.owner, since, self.has_sessions)?;
        self.has_sessions = !look.reading.sessions.is_empty();
        if !self.membership.is_among(&look.members) {
            self.membership = Membership::join(daemon)?;
        }
        if !look.journal.is_intact {
            self.membership.set_hooks(daemon, &look.journal.end)?;
            look = Look::take(daemon, &self.owner, since, self.has_sessions)?;
        }
        Ok(look)
    }
}

/// Moves the head that was seen at `position` to its page, unless another stream has.
fn turn_page(daemon: &Daemon, position: &Position) -> Result<()> {
    let call = daemon.call().guard(skip_if(position.has_another_head()));
    run_unless_skipped(call.then_all(position.turn_page())).map(drop)
}
