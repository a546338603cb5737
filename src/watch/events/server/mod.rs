//! A server's events.
//!
//! Our [`hooks`] write each change as an [`entry`] of a [`journal`] in the daemon, which all the
//! streams that are [`members`] share. A stream's [`poller`] has its [`subscription`] take a
//! [`look`] at the new entries and at a [`reading`]. The [`tracker`] makes events of those, by
//! bringing a [`model`] of the server up to date.

mod entry;
mod hooks;
mod ids;
mod journal;
mod look;
mod members;
mod model;
mod poller;
mod reading;
mod replay;
mod subscription;
mod tracker;

use self::poller::Poller;
use self::subscription::Subscription;
use super::stream::{Events, Watched, new_feed};
use crate::base::error::Result;
use crate::command::Operate;
use crate::objects::server::Server;

impl Server {
    /// Follows what changes in every session, until the daemon ends.
    ///
    /// Hooks write the changes down as they happen, so a session, window or pane is seen even if it
    /// opens and closes in one invocation. Where events may be missing, the stream gives
    /// [`Gap`](crate::Error::Gap) and then goes on from the server as it is. That happens if the
    /// user's configuration drops or hides one of those hooks, or if this process falls far behind.
    /// No client attaches.
    ///
    /// The hooks stand beside the user's own, and all streams share them, from any process.
    /// Dropping the last stream removes them. If its process is killed, the next stream does that.
    /// [`Session::events`](crate::Session::events) changes nothing on the server, and sees less.
    ///
    /// tmux has no hook for a few changes, such as those to paste buffers and to a window's index.
    /// Those are found by comparing readings, so one that is undone at once is not seen. Nor is one
    /// that somebody else makes just before the daemon exits. The manual's page `limits.md`
    /// has the list.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Command, Event};
    ///
    /// let mut events = server.events()?;
    /// server.group([
    ///     Command::new("new-window").args(["-n", "brief"]),
    ///     Command::new("kill-window"),
    /// ])?;
    ///
    /// while let Some(event) = events.recv_timeout(patience)? {
    ///     if let Event::WindowLinked { name, .. } = event {
    ///         assert_eq!(name, "brief");
    ///         break;
    ///     }
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`Io`](crate::Error::Io) if no folder can be made
    /// among the temporary files of tmux's machine. A call that fails removes the hooks that it has
    /// set, if tmux can still be reached.
    #[doc(alias = "set-hook")]
    #[doc(alias = "notifications")]
    pub fn events(&self) -> Result<Events> {
        self.operate(|server| {
            let (daemon, feed) = (server.daemon()?, new_feed()?);
            let poller = Poller::new(&daemon, Subscription::open(&daemon, feed.clone())?);
            Events::start(feed, Watched::Server(self.clone()), |stop| poller.run(stop))
        })
    }
}
