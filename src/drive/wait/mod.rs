//! Waiting for something to show in a pane.

mod ear;
mod found;
mod listener;
mod needle;
mod quiet;
mod search;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;

use super::cursor::OutputCursor;
use super::grid::SCREEN_ONLY;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::Operate;
use crate::objects::pane::Pane;
use crate::objects::pane::capture::tidy;
#[cfg(feature = "regex")]
use crate::record::filter::expr::Pattern;
pub(super) use ear::Ear;
pub use found::Found;
use listener::Listener;
pub(super) use needle::Needle;
pub(super) use quiet::Quiet;
pub(super) use search::Search;

/// What to wait for; see [`Pane::wait_for`].
#[derive(Debug, Clone)]
pub struct Wait {
    needle: Needle,
    since: Start,
    on_screen: bool,
    is_for_its_going: bool,
}

#[derive(Debug, Clone)]
enum Start {
    Ever,
    Now,
    Cursor(Box<OutputCursor>),
}

impl Wait {
    /// Waits for this text. Spaces at its end also match the end of a line.
    #[must_use]
    pub fn text(needle: impl AsRef<OsStr>) -> Self {
        Self {
            needle: Needle::Text(needle.as_ref().as_bytes().replace("\r\n", "\n").into()),
            since: Start::Ever,
            on_screen: false,
            is_for_its_going: false,
        }
    }

    /// Waits for a match of `pattern`, in which `^` and `$` match at each line. Needs the `regex`
    /// feature.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Wait};
    ///
    /// let web = NewSession::new().shell("echo port 8080 is open; read request");
    /// let pane = server.new_session(web)?.pane;
    /// let found = pane.wait_for(Wait::regex(r"^port \d+ is open$")?, patience)?;
    /// assert_eq!(found.matched, "port 8080 is open");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the pattern does not compile.
    #[cfg(feature = "regex")]
    pub fn regex(pattern: &str) -> Result<Self> {
        Ok(Self {
            needle: Needle::Regex(Pattern::new(&format!("(?m){pattern}"))?),
            since: Start::Ever,
            on_screen: false,
            is_for_its_going: false,
        })
    }

    /// Counts only what is on the screen, and nothing in the history. Use it for a full-screen
    /// program, which leaves the history as it was before.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// use tmuxkit::{NewSession, Wait};
    ///
    /// let program = NewSession::new().size(20, 5).shell("echo first; seq 10; read line");
    /// let pane = server.new_session(program)?.pane;
    /// pane.wait_for(Wait::text("10").on_screen(), patience)?;
    /// assert!(pane.wait_for(Wait::text("first").on_screen(), Duration::ZERO).is_err());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn on_screen(mut self) -> Self {
        self.on_screen = true;
        self
    }

    /// Counts only what is printed after the wait begins. An answer to input may come sooner than
    /// that; use [`since`](Self::since) for those.
    #[must_use]
    pub fn only_new(mut self) -> Self {
        self.since = Start::Now;
        self
    }

    /// Counts only what is printed after `cursor`. Take the cursor, send the input, then wait.
    ///
    /// A line that the program redraws counts if its text has changed. One that has only moved
    /// does not.
    #[must_use]
    pub fn since(mut self, cursor: &OutputCursor) -> Self {
        self.since = Start::Cursor(Box::new(cursor.clone()));
        self
    }

    /// Waits until the text is no longer on the screen, whatever the history holds. That is so at
    /// once if it has not shown yet, so wait for it to come first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Wait};
    ///
    /// let program = r"printf Thinking; read -r _; printf '\033[H\033[JDone'; read -r _";
    /// let pane = server.new_session(NewSession::new().shell(program))?.pane;
    /// pane.wait_for_text("Thinking", patience)?;
    /// pane.submit("")?;
    /// let found = pane.wait_for(Wait::text("Thinking").gone(), patience)?;
    /// assert!(!found.screen.contains("Thinking"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn gone(mut self) -> Self {
        (self.on_screen, self.is_for_its_going) = (true, true);
        self
    }

    /// What it looks for, if that can be a prompt.
    pub(super) fn into_prompt(self) -> Result<Needle> {
        let why = match &self.needle {
            _ if self.is_for_its_going => "it is a wait for text to go",
            Needle::Text(text) if text.contains("\n") => "it has several lines; give only the last",
            needle if needle.last_in(b"").is_some() => "it matches an empty line",
            _ => return Ok(self.needle),
        };
        Err(Error::invalid("prompt", why))
    }
}

/// What one look of a wait found.
pub(crate) struct Seen {
    pub text: Text,
    /// Whether the wait's condition holds.
    pub holds: bool,
    pub dead: bool,
    /// The store that the pane names.
    pub store: Option<PathBuf>,
}

/// What a wait remembers of its earlier looks.
#[derive(Default)]
struct LastSeen {
    last: Option<Text>,
    store: Option<PathBuf>,
}

impl LastSeen {
    /// What a look at `pane` means for the wait. `None` means that it goes on.
    fn judge(&mut self, pane: &Pane, look: Result<Seen>) -> Result<Option<Found>> {
        let seen = match (look, &self.last) {
            (Err(Error::NotFound { .. }), Some(text)) => return Err(pane.dead(text.clone())),
            (seen, _) => seen?,
        };
        if seen.holds {
            return Ok(Some(Found::new(seen.text, self.last.is_none())));
        }
        if seen.dead {
            return Err(pane.dead(seen.text));
        }
        (self.last, self.store) = (Some(seen.text), seen.store);
        Ok(None)
    }
}

impl Pane {
    /// Waits until `needle` is on the screen or in the history, even if it wraps.
    ///
    /// The echo of what was typed counts too. To learn that a command has finished, use
    /// [`run`](Self::run).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let web = NewSession::new().shell("echo listening; read request");
    /// let pane = server.new_session(web)?.pane;
    /// let found = pane.wait_for_text("listening", patience)?;
    /// assert_eq!(found.screen, "listening\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`WaitTimedOut`](Error::WaitTimedOut), and
    /// [`PaneDead`](Error::PaneDead) as soon as the program ends without it. Both hold the last
    /// text seen.
    pub fn wait_for_text(&self, needle: impl AsRef<OsStr>, timeout: Duration) -> Result<Found> {
        self.wait_for(Wait::text(needle), timeout)
    }

    /// Waits as [`wait_for_text`](Self::wait_for_text) does, but for a [`Wait`], which can hold a
    /// regex or count new output only.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::Wait;
    ///
    /// pane.run("echo = 42")?;
    /// let before = pane.output_cursor()?;
    /// pane.send_line("echo = $((6 * 7))")?;
    /// // The first `= 42` is still on the screen, and does not count.
    /// let found = pane.wait_for(Wait::text("= 42").since(&before), patience)?;
    /// assert!(found.screen.contains("6 * 7"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text), and [`InvalidInput`](Error::InvalidInput) for
    /// another pane's cursor.
    pub fn wait_for(&self, wait: Wait, timeout: Duration) -> Result<Found> {
        self.operate_waiting(timeout, |pane, deadline| {
            let mut search = Search::new(pane, wait)?;
            pane.listen_for(&search.describe(), Pace::new(deadline), || {
                Ok((search.step(pane, None)?, search.store().map(Into::into)))
            })
        })
    }

    /// Waits until `condition` holds for the screen, with wrapped rows joined.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let pane = server.new_session(NewSession::new().shell("echo a; echo b; read more"))?.pane;
    /// let found = pane.wait_until(|screen| screen.lines().count() == 2, patience)?;
    /// assert_eq!(found.screen, "a\nb\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_until(
        &self,
        mut condition: impl FnMut(&Text) -> bool,
        timeout: Duration,
    ) -> Result<Found> {
        self.operate_waiting(timeout, |pane, deadline| {
            pane.poll("a condition", Pace::new(deadline), || {
                let look = pane.look(SCREEN_ONLY)?;
                let text = tidy(&look.text).into();
                Ok(Seen {
                    holds: condition(&text),
                    text,
                    dead: look.scroll.dead,
                    store: look.scroll.store,
                })
            })
        })
    }

    /// Waits until the screen, the cursor and the history have not changed for `quiet`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// pane.run("echo done")?;
    /// let settled = pane.wait_for_quiet(Duration::from_millis(100), patience)?;
    /// assert!(settled.screen.contains("done"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_for_quiet(&self, quiet: Duration, timeout: Duration) -> Result<Found> {
        self.operate_waiting(timeout, |pane, deadline| {
            let mut wait = Quiet::new(quiet);
            let pace = Pace::new(deadline).at_most(wait.longest_pause());
            pane.listen_for(&format!("{quiet:?} of quiet"), pace, || {
                let asked = pane.clock().now();
                let found = wait.step(pane, pane.look(SCREEN_ONLY), asked)?;
                Ok((found, wait.store().map(Into::into)))
            })
        })
    }

    /// Looks, before any sleep and once more at the deadline, until the condition holds.
    pub(crate) fn poll(
        &self,
        what: &str,
        pace: Pace,
        mut look: impl FnMut() -> Result<Seen>,
    ) -> Result<Found> {
        let mut progress = LastSeen::default();
        self.listen_for(what, pace, || {
            Ok((progress.judge(self, look())?, progress.store.clone()))
        })
    }

    /// Takes `look` until it finds `what`. If it names a store, output brings the next one forward.
    fn listen_for(
        &self,
        what: &str,
        pace: Pace,
        mut look: impl FnMut() -> Result<(Option<Found>, Option<PathBuf>)>,
    ) -> Result<Found> {
        let (deadline, mut listener) = (pace.deadline, Listener::new(pace));
        loop {
            match look()? {
                (Some(found), _) => return Ok(found),
                (None, store) if listener.pause(self.daemon.host(), store.as_deref()) => {}
                (None, _) => return Err(self.timed_out(what, deadline)),
            }
        }
    }

    /// Takes `look` at `pace` until it finds `what`.
    pub(super) fn wait_to_find<T>(
        &self,
        what: &str,
        pace: Pace,
        look: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let deadline = pace.deadline;
        pace.find(look)?
            .ok_or_else(|| self.timed_out(what, deadline))
    }

    pub(crate) fn timed_out(&self, what: &str, wait: Deadline) -> Error {
        let screen = self
            .look(SCREEN_ONLY)
            .map(|look| tidy(&look.text))
            .unwrap_or_default();
        wait.missed(format!("{what} in pane {self}"), screen.into())
    }
}
