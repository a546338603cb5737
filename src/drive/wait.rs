//! Waiting for something to show in a pane.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::cursor::OutputCursor;
use super::grid::{Look, SHALLOW};
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::text::{self, Text};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_spaces};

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
    Regex(crate::record::filter::expr::Pattern),
}

#[derive(Debug, Clone)]
enum Since {
    Ever,
    Now,
    Cursor(OutputCursor),
}

/// What a wait saw when it ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The text in which the condition held, with wrapped rows joined.
    pub screen: Text,
    /// Whether it held at the first look, and so may be left over from before.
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

    /// Waits for a match of `pattern`, in which `^` and `$` match at each line. Needs the `regex` feature.
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the pattern does not compile.
    #[cfg(feature = "regex")]
    pub fn regex(pattern: &str) -> Result<Self> {
        Ok(Self {
            needle: Needle::Regex(crate::record::filter::expr::Pattern::new(&format!(
                "(?m){pattern}"
            ))?),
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
    #[must_use]
    pub fn since(self, cursor: &OutputCursor) -> Self {
        Self {
            since: Since::Cursor(cursor.clone()),
            ..self
        }
    }
}

impl Needle {
    fn is_in(&self, text: &[u8]) -> bool {
        match self {
            Self::Text(needle) => {
                let (needle, bare) = (needle.as_bytes(), trim_spaces(needle.as_bytes()));
                let ends_a_line =
                    || text.ends_with(bare) || text.contains_str([bare, b"\n"].concat());
                text.contains_str(needle) || (bare.len() < needle.len() && ends_a_line())
            }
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

/// One look: the text, whether the condition holds, and whether the pane is dead.
pub(super) struct Seen {
    pub text: Text,
    pub holds: bool,
    pub dead: bool,
}

impl Pane {
    /// Waits until `needle` is on the screen or in the history, even if it wraps.
    ///
    /// The echo of what was typed counts too. To learn that a command has finished, use
    /// [`run`](Self::run).
    ///
    /// # Errors
    /// The [usual errors](Error), [`WaitTimedOut`](Error::WaitTimedOut), and
    /// [`PaneDead`](Error::PaneDead) as soon as the program ends without it. Both hold the last text seen.
    pub fn wait_for_text(&self, needle: impl AsRef<OsStr>, timeout: Duration) -> Result<Found> {
        self.wait_for(Wait::text(needle), timeout)
    }

    /// As [`wait_for_text`](Self::wait_for_text), for a regex or for new output only.
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text), and [`InvalidInput`](Error::InvalidInput) for
    /// another pane's cursor.
    pub fn wait_for(&self, wait: Wait, timeout: Duration) -> Result<Found> {
        let (deadline, Wait { needle, since }) = (Deadline::after(timeout), wait);
        let mut cursor = match since {
            Since::Ever => None,
            Since::Now => Some(self.output_cursor()?),
            Since::Cursor(cursor) if cursor.pane() == self => Some(cursor),
            Since::Cursor(_) => return Err(Error::invalid("cursor", "it belongs to another pane")),
        };
        let mut last = None;
        self.poll(&needle.describe(), Pace::new(deadline), || {
            let (text, dead) = match &mut cursor {
                Some(cursor) => cursor.fresh(deadline)?,
                None => self.unseen(&mut last, deadline)?,
            };
            Ok(Seen {
                holds: needle.is_in(&text),
                text: text.into(),
                dead,
            })
        })
    }

    /// Waits until `condition` holds for the screen, with wrapped rows joined.
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_until(
        &self,
        mut condition: impl FnMut(&Text) -> bool,
        timeout: Duration,
    ) -> Result<Found> {
        let deadline = Deadline::after(timeout);
        self.poll("a condition", Pace::new(deadline), || {
            let look = self.look(Some(0), deadline)?;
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
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_for_quiet(&self, quiet: Duration, timeout: Duration) -> Result<Found> {
        let deadline = Deadline::after(timeout);
        let (mut last, mut changed) = (None, Instant::now());
        self.poll(
            &format!("{quiet:?} of quiet"),
            Pace::new(deadline).at_most(quiet / 4),
            || {
                let asked = Instant::now();
                let look = self.look(Some(0), deadline)?;
                let (text, dead) = (tidy(&look.text).into(), look.scroll.dead);
                if last.as_ref() != Some(&look) {
                    (last, changed) = (Some(look), Instant::now());
                }
                Ok(Seen {
                    holds: !dead && asked.saturating_duration_since(changed) >= quiet,
                    text,
                    dead,
                })
            },
        )
    }

    /// Text that takes in everything printed since `last`: all the history at first, and after that
    /// only if more may have scrolled by than a shallow look shows.
    fn unseen(&self, last: &mut Option<Look>, wait: Deadline) -> Result<(Vec<u8>, bool)> {
        let look = self.look(Some(SHALLOW), wait)?;
        let scrolled_little = last.as_ref().is_some_and(|last| {
            let grown = look.scroll.history.checked_sub(last.scroll.history);
            let top = |look| text::lines(look).take(8);
            if look.scroll.may_have_trimmed() {
                grown == Some(0) && top(&look.text).eq(top(&last.text))
            } else {
                grown.is_some_and(|rows| rows < SHALLOW / 2)
            }
        });
        let deep = if scrolled_little || look.scroll.history <= SHALLOW {
            None
        } else {
            Some(self.look(None, wait)?)
        };
        let seen = deep.as_ref().unwrap_or(&look);
        let seen = (tidy(&seen.text), seen.scroll.dead);
        *last = Some(look);
        Ok(seen)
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
            } else if seen.dead {
                return Err(self.dead(seen.text));
            } else if !pace.pause() {
                return Err(self.timed_out(what, pace.deadline));
            }
            last = Some(seen.text);
        }
    }

    pub(super) fn timed_out(&self, what: &str, wait: Deadline) -> Error {
        let screen = self
            .look(Some(0), wait)
            .map(|look| tidy(&look.text))
            .unwrap_or_default();
        Error::waited(format!("{what} in pane {self}"), wait.limit, screen.into())
    }
}
