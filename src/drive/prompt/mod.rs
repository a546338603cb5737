//! Telling whether a pane's shell is at its prompt.
//!
//! tmux does not know that. So each look gathers [`facts`] about the program in front, its terminal
//! and the screen, and a pure function [`judge`]s them.

mod facts;
mod judge;

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::wait::Seen;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::Result;
use crate::objects::pane::{Pane, capture};
use facts::{Facts, View};
use judge::{Past, STARTING, State, judge};

/// The language that a shell speaks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Posix,
    Zsh,
    Fish,
}

/// A shell that is waiting for input.
#[derive(Debug, PartialEq)]
pub(super) struct Prompt {
    pub dialect: Dialect,
    /// How many rows of history its pane has.
    pub history: u32,
    /// The cursor's row, up to the cursor.
    pub line: String,
    /// Whether nothing seems to have been typed at it.
    bare: bool,
}

/// How long to wait for a prompt that does not seem to be coming.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// Until the deadline.
    Full,
    /// For a short while. Then the pane is reported as busy.
    Short,
}

impl Pane {
    /// Waits until a shell is in front, has read all its input, and is at its prompt. The shells
    /// that it knows are sh, dash, bash, zsh and fish.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// // A shell can lose keys that come before its first prompt.
    /// pane.wait_for_shell(patience)?;
    /// assert_eq!(pane.capture()?, "$\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.prompt(Deadline::after(timeout), Patience::Full)
            .map(drop)
    }

    /// Waits for a prompt with nothing typed at it. Ctrl-C is the one key that drops a half-typed
    /// command in every shell and editing mode.
    pub(super) fn bare_prompt(&self, deadline: Deadline) -> Result<Prompt> {
        let first = self.prompt(deadline, Patience::Short)?;
        if first.bare || first.line.is_empty() {
            return Ok(first);
        }
        self.send_text("\x03")?;
        let second = self.prompt(deadline, Patience::Short)?;
        if second.line == first.line {
            let mut known = known_prompts();
            known.push_front(first.line);
            known.truncate(KNOWN_PROMPTS_KEPT);
        }
        Ok(second)
    }

    /// Waits until two looks in a row show the same prompt.
    pub(super) fn prompt(&self, deadline: Deadline, patience: Patience) -> Result<Prompt> {
        let mut lookout = Lookout::new(self, deadline, patience);
        self.poll("a shell's prompt", Pace::new(deadline), || lookout.look())?;
        lookout
            .prompt
            .ok_or_else(|| self.busy("no shell is at its prompt"))
    }
}

const KNOWN_PROMPTS_KEPT: usize = 64;

/// The latest lines that did not look like bare prompts, and turned out to be.
fn known_prompts() -> MutexGuard<'static, VecDeque<String>> {
    static KNOWN: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One wait for a prompt, and what it remembers from look to look.
struct Lookout<'a> {
    pane: &'a Pane,
    deadline: Deadline,
    patience: Patience,
    began: Instant,
    /// What the last look showed, and since when the pane has looked like that.
    view: Option<View>,
    changed: Instant,
    /// The prompt that the last look found.
    prompt: Option<Prompt>,
}

impl<'a> Lookout<'a> {
    fn new(pane: &'a Pane, deadline: Deadline, patience: Patience) -> Self {
        let now = Instant::now();
        Self {
            pane,
            deadline,
            patience,
            began: now,
            view: None,
            changed: now,
            prompt: None,
        }
    }

    /// Looks once, and again at once if that has found a prompt for the first time.
    fn look(&mut self) -> Result<Seen> {
        let seen = self.look_once()?;
        if self.prompt.is_some() && !seen.holds {
            self.look_once()
        } else {
            Ok(seen)
        }
    }

    fn look_once(&mut self) -> Result<Seen> {
        let facts = Facts::gather(self.pane, self.deadline)?;
        let unchanged = self.view.as_ref() == Some(&facts.view);
        if !unchanged {
            self.changed = Instant::now();
        }
        let was_ready = self.prompt.take().is_some();
        let dead = facts.view.report.dead;
        if !dead {
            self.prompt = self.weigh(&facts)?;
        }
        let text = capture::tidy(&facts.view.screen).into();
        self.view = Some(facts.view);
        Ok(Seen {
            text,
            holds: was_ready && unchanged && self.prompt.is_some(),
            dead,
        })
    }

    /// The prompt, if there is one. It is an error if none has come and patience has run out.
    fn weigh(&self, facts: &Facts) -> Result<Option<Prompt>> {
        let past = Past {
            unchanged: self.changed.elapsed(),
            line_is_known: known_prompts().contains(&facts.view.line()),
        };
        let waited = self.began.elapsed();
        let overdue = match judge(facts, past) {
            State::Ready(prompt) => return Ok(Some(prompt)),
            State::Coming => waited > STARTING,
            State::Occupied(worth) => waited > worth || self.deadline.passed(),
        };
        if overdue && self.patience == Patience::Short {
            let command = &facts.view.report.command;
            return Err(self.pane.busy(format!(
                "{command:?} is running in it, and no shell is at its prompt"
            )));
        }
        Ok(None)
    }
}
