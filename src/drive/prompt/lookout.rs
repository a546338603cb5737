//! One wait for a prompt: looking again and again, and giving up with the reason.

use std::time::{Duration, Instant};

use super::facts::{Facts, Recognizer, View};
use super::judge::{Hindrance, Past, STARTING, State, judge, judge_vouched};
use super::{Fingerprint, Patience, Prompt, Sighting, Trust, known_prompts};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::drive::run::ledger::Ledger;
use crate::drive::wait::Seen;
use crate::objects::pane::{Pane, capture};
use crate::objects::spawn::held::IS_HELD;

/// While something is in the way, each look is followed by a rest this many times as long. A look
/// can start three processes, and would otherwise slow down what it is waiting for.
const REST_RATIO: u32 = 4;
const LONGEST_REST: Duration = Duration::from_millis(200);

/// One wait for a prompt, and what it remembers from look to look.
pub(super) struct Lookout<'a> {
    pane: &'a Pane,
    deadline: Deadline<'a>,
    patience: Patience,
    trust: Trust,
    is_due: &'a dyn Fn(&Ledger) -> bool,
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
    /// What ended the wait instead.
    due: Option<Sighting>,
}

impl<'a> Lookout<'a> {
    pub fn new(
        pane: &'a Pane,
        deadline: Deadline<'a>,
        patience: Patience,
        trust: Trust,
        is_due: &'a dyn Fn(&Ledger) -> bool,
    ) -> Self {
        let now = Instant::now();
        Self {
            pane,
            deadline,
            patience,
            trust,
            is_due,
            began: now,
            last_look: Duration::ZERO,
            recognizer: Recognizer::default(),
            hindrance: None,
            hindered: now,
            view: None,
            changed: now,
            prompt: None,
            due: None,
        }
    }

    pub fn wait(mut self) -> Result<Sighting> {
        let (pane, pace) = (self.pane, Pace::new(self.deadline));
        match pane.poll("a shell's prompt", pace, || self.look()) {
            Err(Error::WaitTimedOut { .. }) if self.patience != Patience::Full => {
                return Err(self.busy());
            }
            polled => polled?,
        };
        let sighting = self.due.or(self.prompt.map(Sighting::Prompt));
        sighting.ok_or_else(|| pane.busy("no shell is at its prompt"))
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
        let facts = Facts::gather(self.pane, &mut self.recognizer)?;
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
        let first = facts.view.report.pid.unwrap_or_default();
        self.view = Some(facts.view);
        let ledger = facts.ledger;
        self.due = (!dead && (self.is_due)(&ledger)).then_some(Sighting::Due { ledger, first });
        let gives_up = match self.patience {
            Patience::Full => false,
            Patience::Short => overdue,
            Patience::None => self.hindrance.is_some(),
        };
        if gives_up && self.due.is_none() {
            return Err(self.busy());
        }
        // A caller with little patience types under a guard that the cursor has not moved. Where a
        // look costs round trips, that stands in for the second.
        let is_guarded = self.patience == Patience::Short && self.pane.daemon.host().is_far();
        let is_sure = |prompt: &Prompt| (was_ready && unchanged) || (is_guarded && prompt.bare);
        Ok(Seen {
            text,
            holds: self.due.is_some() || self.prompt.as_ref().is_some_and(is_sure),
            dead,
        })
    }

    /// Notes the prompt, or what hinders it. True if that has lasted longer than it is worth.
    fn weigh(&mut self, facts: &Facts) -> bool {
        let line = Fingerprint::of(&facts.view.line());
        let past = Past {
            unchanged: self.changed.elapsed(),
            line_is_known: known_prompts(&facts.view.report.known_prompts)
                .any(|known| known == line),
        };
        let state = match self.trust {
            Trust::Proof => judge(facts, past),
            Trust::Vouched => judge_vouched(facts, past),
        };
        let (hindrance, worth) = match state {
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
                 be seen, but `Run::assume_shell` and `send_line` can type at it"
            ),
            Some(Hindrance::NoLeader) => {
                "a pipeline is running in it, or its processes cannot be examined".into()
            }
            Some(Hindrance::NoTerminal) => "its terminal cannot be examined".into(),
            Some(Hindrance::EarlierRun) => {
                format!("{name:?} is still inside an earlier `run`, which `Pane::job` returns")
            }
            Some(Hindrance::TextAfterCursor) => "text follows its cursor".into(),
            Some(Hindrance::Question) => {
                format!("{name:?} is waiting for input, and nothing shows that it is at its prompt")
            }
        })
    }
}
