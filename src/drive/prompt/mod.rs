//! Telling whether a pane's shell is at its prompt.
//!
//! tmux does not know that. So each look gathers [`facts`] about the program in front, its terminal
//! and the screen, and a pure function [`judge`]s them. A fact that is missing never counts for a
//! prompt.

mod facts;
mod judge;
mod line;
mod shell;

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::run::ledger::Ledger;
use super::wait::Seen;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::objects::pane::{Pane, capture};
use crate::objects::spawn::held::IS_HELD;
use facts::{Facts, Recognizer, View};
pub(super) use judge::STARTING;
use judge::{Hindrance, Past, State, judge};
pub(super) use shell::Dialect;

/// A shell that is waiting for input.
#[derive(Debug, PartialEq)]
pub(super) struct Prompt {
    pub dialect: Dialect,
    pub pid: u32,
    /// The shell's user, if that is one who cannot enter the caller's private folders.
    pub stranger: Option<u32>,
    /// The runs that its pane has on record.
    pub ledger: Ledger,
    /// How many rows of history its pane has.
    pub history: u32,
    /// The row of the screen that the cursor is on.
    row: u32,
    /// That row's text, up to the cursor.
    pub line: String,
    /// Whether nothing seems to have been typed at it.
    pub bare: bool,
    /// Whether Ctrl-C would also reach a program that the shell needs, such as a `tee`.
    fragile: bool,
}

impl Prompt {
    /// Whether it is on another row than `earlier` was.
    pub fn has_moved_from(&self, earlier: &Self) -> bool {
        (self.history, self.row) != (earlier.history, earlier.row)
    }
}

/// How long to wait for a prompt that does not seem to be coming.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// Until the deadline. Then the wait has timed out.
    Full,
    /// For a short while, or until the deadline if that is sooner. Then the pane is busy.
    Short,
}

impl Pane {
    /// Waits until an interactive shell is itself in front, has read all its input, and is at its
    /// prompt. The shells that it knows are sh, dash, ash, ksh, mksh, bash, zsh and fish.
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
    /// As [`wait_for_text`](Self::wait_for_text), and [`PaneBusy`](crate::Error::PaneBusy) at once
    /// if the pane is in copy mode or another mode, where keys would not reach the shell.
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.prompt(self.daemon.deadline(timeout), Patience::Full)
            .map(drop)
    }

    /// Drops what may have been typed at the prompt `first`. Ctrl-C is the one key that does so in
    /// every shell and editing mode, and the terminal takes it before any key binding can.
    pub(super) fn clear_prompt(&self, first: Prompt, deadline: Deadline) -> Result<Prompt> {
        if first.bare || first.line.is_empty() {
            return Ok(first);
        }
        if first.fragile {
            return Err(self.busy(
                "text seems to be typed at its prompt, and Ctrl-C would also end a program that \
                 runs beside the shell",
            ));
        }
        self.send_text("\x03")?;
        let second = self.prompt(deadline, Patience::Short)?;
        if second.line == first.line {
            // Only fish draws no new prompt for Ctrl-C on an empty line.
            if !second.has_moved_from(&first) && second.dialect != Dialect::Fish {
                return Err(self.busy("text seems to be typed at its prompt, and Ctrl-C left it"));
            }
            let mut known = known_prompts();
            known.push_front(first.line);
            known.truncate(KNOWN_PROMPTS_KEPT);
        }
        Ok(second)
    }

    /// Waits until two looks in a row show the same prompt.
    pub(super) fn prompt(&self, deadline: Deadline, patience: Patience) -> Result<Prompt> {
        let mut lookout = Lookout::new(self, deadline, patience);
        match self.poll("a shell's prompt", Pace::new(deadline), || lookout.look()) {
            Err(Error::WaitTimedOut { .. }) if patience == Patience::Short => {
                return Err(lookout.busy());
            }
            polled => polled?,
        };
        lookout
            .prompt
            .ok_or_else(|| self.busy("no shell is at its prompt"))
    }
}

/// While something is in the way, each look is followed by a rest this many times as long. A look
/// can start three processes, and would otherwise slow down what it is waiting for.
const REST_RATIO: u32 = 4;
const LONGEST_REST: Duration = Duration::from_millis(200);

const KNOWN_PROMPTS_KEPT: usize = 64;

/// The latest lines that did not look like bare prompts, and turned out to be.
fn known_prompts() -> MutexGuard<'static, VecDeque<String>> {
    static KNOWN: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One wait for a prompt, and what it remembers from look to look.
struct Lookout<'a> {
    pane: &'a Pane,
    deadline: Deadline<'a>,
    patience: Patience,
    began: Instant,
    /// How long the last look took.
    last_look: Duration,
    recognizer: Recognizer,
    /// What kept the last look from finding a prompt, and since when it has.
    hindrance: Option<Hindrance>,
    hindered: Instant,
    /// What the last look showed, and since when the pane has looked like that.
    view: Option<View>,
    changed: Instant,
    /// The prompt that the last look found.
    prompt: Option<Prompt>,
}

impl<'a> Lookout<'a> {
    fn new(pane: &'a Pane, deadline: Deadline<'a>, patience: Patience) -> Self {
        let now = Instant::now();
        Self {
            pane,
            deadline,
            patience,
            began: now,
            last_look: Duration::ZERO,
            recognizer: Recognizer::default(),
            hindrance: None,
            hindered: now,
            view: None,
            changed: now,
            prompt: None,
        }
    }

    /// Looks once, and again at once if that has found a prompt for the first time.
    fn look(&mut self) -> Result<Seen> {
        if self.hindrance.is_some() {
            let rest = (self.last_look * REST_RATIO).min(LONGEST_REST);
            self.deadline.at_most(rest).sleep();
        }
        let began = Instant::now();
        let mut seen = self.look_once()?;
        self.last_look = began.elapsed();
        if self.prompt.is_some() && !seen.holds {
            seen = self.look_once()?;
        }
        let waiting = !seen.holds && !seen.dead;
        if waiting && self.patience == Patience::Short && self.began.elapsed() > STARTING {
            return Err(self.busy());
        }
        Ok(seen)
    }

    fn look_once(&mut self) -> Result<Seen> {
        let facts = Facts::gather(self.pane, &mut self.recognizer, self.deadline)?;
        if facts.view.report.in_mode && !facts.view.report.dead {
            return Err(self.pane.busy_in_mode());
        }
        if facts.view.report.held && !facts.view.report.dead {
            return Err(self.pane.busy(IS_HELD));
        }
        let unchanged = self.view.as_ref() == Some(&facts.view);
        if !unchanged {
            self.changed = Instant::now();
        }
        let was_ready = self.prompt.take().is_some();
        let dead = facts.view.report.dead;
        let overdue = !dead && self.weigh(&facts);
        let text = capture::tidy(&facts.view.screen).into();
        self.view = Some(facts.view);
        if overdue && self.patience == Patience::Short {
            return Err(self.busy());
        }
        Ok(Seen {
            text,
            holds: was_ready && unchanged && self.prompt.is_some(),
            dead,
        })
    }

    /// Notes the prompt, or what hinders it. True if that has lasted longer than it is worth.
    fn weigh(&mut self, facts: &Facts) -> bool {
        let past = Past {
            unchanged: self.changed.elapsed(),
            line_is_known: known_prompts().contains(&facts.view.line()),
        };
        let (hindrance, worth) = match judge(facts, past) {
            State::Ready(prompt) => {
                self.prompt = Some(prompt);
                (None, STARTING)
            }
            State::Coming => (None, STARTING),
            State::Occupied(hindrance, worth) => (Some(hindrance), worth),
        };
        if self.hindrance != hindrance {
            self.hindrance = hindrance;
            self.hindered = Instant::now();
        }
        self.hindered.elapsed() > worth
    }

    /// The error for what the last look found.
    fn busy(&self) -> Error {
        let view = self.view.as_ref();
        let name = view.map(|view| view.report.command.clone());
        let name = name.unwrap_or_default();
        self.pane.busy(match self.hindrance {
            None => format!("{name:?} has not come to its prompt"),
            Some(Hindrance::Program) => {
                format!("{name:?} is running in it, and no shell is at its prompt")
            }
            Some(Hindrance::RawProgram) => format!(
                "{name:?} is running in it and takes every key; a shell behind a wrapper cannot \
                 be seen, but `send_line` can type at it"
            ),
            Some(Hindrance::NoLeader) => {
                "a pipeline is running in it, or its processes cannot be examined".into()
            }
            Some(Hindrance::NoTerminal) => "its terminal cannot be examined".into(),
            Some(Hindrance::EarlierRun) => format!("{name:?} is still inside an earlier `run`"),
            Some(Hindrance::Question) => {
                format!("{name:?} is waiting for input, and nothing shows that it is at its prompt")
            }
        })
    }
}
