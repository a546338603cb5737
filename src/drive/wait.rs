//! Waiting for something to show in a pane.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::cursor::OutputCursor;
use super::grid::{Depth, Look, SCREEN_ONLY, SHALLOW, SHALLOW_ROWS};
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::release;
use crate::base::text::{self, Text};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_spaces};
#[cfg(feature = "regex")]
use crate::record::filter::expr::Pattern;

/// What to wait for; see [`Pane::wait_for`].
#[derive(Debug, Clone)]
pub struct Wait {
    needle: Needle,
    since: Since,
}

#[derive(Debug, Clone)]
enum Needle {
    Text(Text),
    #[cfg(feature = "regex")]
    Regex(Pattern),
}

#[derive(Debug, Clone)]
enum Since {
    Ever,
    Now,
    Cursor(Box<OutputCursor>),
}

/// What a wait saw when it ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The text in which the condition held, with wrapped rows joined. It may lack older history.
    pub screen: Text,
    /// Whether the condition held at the first look, and so may be left over from before.
    pub matched_at_entry: bool,
}

impl Wait {
    /// Waits for this text. Spaces at its end also match the end of a line.
    #[must_use]
    pub fn text(needle: impl AsRef<OsStr>) -> Self {
        Self {
            needle: Needle::Text(needle.as_ref().as_bytes().replace("\r\n", "\n").into()),
            since: Since::Ever,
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
    /// assert!(found.screen.contains("8080"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the pattern does not compile.
    #[cfg(feature = "regex")]
    pub fn regex(pattern: &str) -> Result<Self> {
        Ok(Self {
            needle: Needle::Regex(Pattern::new(&format!("(?m){pattern}"))?),
            since: Since::Ever,
        })
    }

    /// Counts only what is printed after the wait begins. An answer to input may come sooner than
    /// that; use [`since`](Self::since) for those.
    #[must_use]
    pub fn only_new(self) -> Self {
        Self {
            since: Since::Now,
            ..self
        }
    }

    /// Counts only what is printed after `cursor`. Take the cursor, send the input, then wait.
    ///
    /// A line that the program redraws counts if its text has changed. One that has only moved
    /// does not.
    #[must_use]
    pub fn since(self, cursor: &OutputCursor) -> Self {
        Self {
            since: Since::Cursor(Box::new(cursor.clone())),
            ..self
        }
    }
}

impl Needle {
    fn is_in(&self, text: &[u8]) -> bool {
        match self {
            Self::Text(needle) => text.contains_str(needle) || ends_a_line(needle.as_bytes(), text),
            #[cfg(feature = "regex")]
            Self::Regex(pattern) => pattern.0.is_match(text),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Text(needle) => format!("{needle:?}"),
            #[cfg(feature = "regex")]
            Self::Regex(pattern) => format!("/{}/", pattern.0),
        }
    }
}

/// Whether `needle` ends in blanks, and the rest of it ends a line. A capture drops such blanks.
fn ends_a_line(needle: &[u8], text: &[u8]) -> bool {
    let bare = trim_spaces(needle);
    bare.len() < needle.len() && (text.ends_with(bare) || text.contains_str([bare, b"\n"].concat()))
}

/// The text that a wait is to search, and whether the pane's program has ended.
pub(super) struct Reading {
    pub text: Vec<u8>,
    pub dead: bool,
}

impl Reading {
    fn of(look: &Look) -> Self {
        Self {
            text: tidy(&look.text),
            dead: look.scroll.dead,
        }
    }
}

/// What one look of a wait found.
pub(super) struct Seen {
    pub text: Text,
    /// Whether the wait's condition holds.
    pub holds: bool,
    pub dead: bool,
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
        let deadline = self.daemon.deadline(timeout);
        let Wait { needle, since } = wait;
        let mut cursor = match since {
            Since::Ever => None,
            Since::Now => Some(self.output_cursor()?),
            Since::Cursor(cursor) if cursor.pane() == self => Some(*cursor),
            Since::Cursor(_) => return Err(Error::invalid("cursor", "it belongs to another pane")),
        };
        let adds_spaces = self
            .daemon
            .is_between(release::Since::EMOJI_SPACED..release::Since::EMOJI_UNSPACED)?;
        let holds = |text: &[u8]| {
            needle.is_in(text)
                || (adds_spaces && needle.is_in(&text.replace("\u{fe0f} ", "\u{fe0f}")))
        };
        let mut last = None;
        self.poll(&needle.describe(), Pace::new(deadline), || {
            let Reading { text, dead } = match &mut cursor {
                Some(cursor) => cursor.fresh(deadline)?,
                None => self.unseen(holds, &mut last, deadline)?,
            };
            Ok(Seen {
                holds: holds(&text),
                text: text.into(),
                dead,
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
        let deadline = self.daemon.deadline(timeout);
        self.poll("a condition", Pace::new(deadline), || {
            let look = self.look(SCREEN_ONLY, deadline)?;
            let text = tidy(&look.text).into();
            Ok(Seen {
                holds: condition(&text),
                text,
                dead: look.scroll.dead,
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
        let deadline = self.daemon.deadline(timeout);
        let pace = Pace::new(deadline).at_most(quiet / 4);
        let mut stillness = Stillness {
            look: None,
            since: Instant::now(),
        };
        self.poll(&format!("{quiet:?} of quiet"), pace, || {
            let asked = Instant::now();
            let look = self.look(SCREEN_ONLY, deadline)?;
            let text = tidy(&look.text).into();
            let dead = look.scroll.dead;
            let still_for = stillness.after(look, asked);
            Ok(Seen {
                holds: !dead && still_for >= quiet,
                text,
                dead,
            })
        })
    }

    /// The newest text, if the wait's condition `holds` for it. Otherwise, text that takes in
    /// everything printed since `last`, which at first is all the history.
    fn unseen(
        &self,
        holds: impl Fn(&[u8]) -> bool,
        last: &mut Option<Look>,
        wait: Deadline,
    ) -> Result<Reading> {
        let look = self.look(SHALLOW, wait)?;
        let mut reading = Reading::of(&look);
        let is_enough = SHALLOW.covers(look.scroll.history)
            || last
                .as_ref()
                .is_some_and(|last| scrolled_little(last, &look))
            || holds(whole_lines(&reading.text));
        if !is_enough {
            reading = Reading::of(&self.look_back(last.as_ref(), &look, wait)?);
        }
        *last = Some(look);
        Ok(reading)
    }

    /// A look that takes in all that was printed since `before`, where `now` is too shallow.
    fn look_back(&self, before: Option<&Look>, now: &Look, wait: Deadline) -> Result<Look> {
        if let Some(before) = before
            && let Some(grown) = rows_scrolled(before, now)
        {
            // More may scroll by meanwhile, so this asks for twice what is needed.
            let rows = grown.saturating_add(SHALLOW_ROWS).saturating_mul(2);
            let look = self.look(Depth::Rows(rows), wait)?;
            if rows_scrolled(before, &look).is_some_and(|grown| grown + SHALLOW_ROWS <= rows) {
                return Ok(look);
            }
        }
        self.look(Depth::All, wait)
    }

    /// Looks, before any sleep and once more at the deadline, until the condition holds.
    pub(super) fn poll(
        &self,
        what: &str,
        mut pace: Pace,
        mut look: impl FnMut() -> Result<Seen>,
    ) -> Result<Found> {
        let mut last: Option<Text> = None;
        loop {
            let seen = match (look(), &last) {
                (Err(Error::NotFound { .. }), Some(text)) => return Err(self.dead(text.clone())),
                (seen, _) => seen?,
            };
            if seen.holds {
                return Ok(Found {
                    screen: seen.text,
                    matched_at_entry: last.is_none(),
                });
            }
            if seen.dead {
                return Err(self.dead(seen.text));
            }
            if !pace.pause() {
                return Err(self.timed_out(what, pace.deadline));
            }
            last = Some(seen.text);
        }
    }

    pub(super) fn timed_out(&self, what: &str, wait: Deadline) -> Error {
        let screen = self
            .look(SCREEN_ONLY, wait)
            .map(|look| tidy(&look.text))
            .unwrap_or_default();
        wait.missed(format!("{what} in pane {self}"), screen.into())
    }
}

/// The text of a shallow look without its first line, which may have started further up.
fn whole_lines(text: &[u8]) -> &[u8] {
    text.split_once_str("\n").map_or(&[], |(_, rest)| rest)
}

/// How many rows have gone into the history between two looks, if its size tells.
fn rows_scrolled(before: &Look, now: &Look) -> Option<u32> {
    let grown = now.scroll.history.checked_sub(before.scroll.history)?;
    (!now.scroll.may_have_trimmed()).then_some(grown)
}

/// Whether the shallow look `now` surely takes in all that was printed since `before`.
fn scrolled_little(before: &Look, now: &Look) -> bool {
    const COMPARED: usize = 8;
    const LITTLE: u32 = SHALLOW_ROWS / 2;
    if !now.scroll.may_have_trimmed() {
        return rows_scrolled(before, now).is_some_and(|grown| grown < LITTLE);
    }
    // The size of a full history tells how far it has moved only to within some whole trims. So
    // the top of `now` must also be in `before`, and in one place only unless nothing has moved.
    let old: Vec<_> = text::lines(whole_lines(&before.text)).collect();
    let top: Vec<_> = text::lines(whole_lines(&now.text)).take(COMPARED).collect();
    let grown = i64::from(now.scroll.history) - i64::from(before.scroll.history);
    if grown == 0 {
        return now.text == before.text || (!top.is_empty() && old.starts_with(&top));
    }
    grown.rem_euclid(now.scroll.trim().into()) < LITTLE.into()
        && old.windows(COMPARED).filter(|lines| *lines == top).count() == 1
}

/// How a pane last looked, and since when.
struct Stillness {
    look: Option<Look>,
    since: Instant,
}

impl Stillness {
    /// How long the pane had surely been still when `look` was `asked` for.
    fn after(&mut self, look: Look, asked: Instant) -> Duration {
        if self.look.as_ref() != Some(&look) {
            self.look = Some(look);
            self.since = Instant::now();
        }
        asked.saturating_duration_since(self.since)
    }
}
