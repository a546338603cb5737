//! One wait in a set.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::Done;
use super::freshness::Freshness;
use super::survey::{PaneRow, Questions, Survey};
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::pace::{LIVELY, Pacing};
use crate::command::Operate;
use crate::drive::exit::ExitWait;
use crate::drive::grid::{Captures, Form, SCREEN_ONLY};
use crate::drive::run::{Job, Outcome, RunOutput};
use crate::drive::talk::QuestionWait;
use crate::drive::wait::{Ear, Quiet, Search};
use crate::host::Bell;
use crate::objects::pane::Pane;

/// How long a server has to answer at the first try.
pub(super) const FIRST_TRY: Duration = Duration::from_secs(1);

pub(super) enum Awaited {
    Exit(ExitWait),
    Text(Box<Search>),
    Quiet(Box<Quiet>),
    Job(Job),
    JobOrQuestion(Job),
    Question(Box<QuestionWait>),
}

/// How a member comes by its pane's text in one survey.
#[derive(Clone)]
pub(super) enum TextSource {
    /// It is in these of the survey's captures.
    Captured(Range<usize>),
    /// If it needs the text, a later survey brings it.
    Later,
    /// If it needs the text, it asks tmux itself.
    Alone,
}

/// What came of showing a survey to a member.
pub(super) enum Served {
    Ended(Done),
    GoesOn,
    /// It needs captures that the survey does not have.
    PutOff,
}

pub(super) struct Member<K> {
    pub key: K,
    pub pane: Pane,
    awaited: Awaited,
    freshness: Freshness,
    pub ear: Ear,
    /// When it was added, or there was last a sign that it is about to end.
    pub stirred: Instant,
    /// Whether the host showed such a sign when it was last asked.
    hinted: bool,
    /// How long tmux has been waited for in vain since it last answered for this member.
    pub unanswered: Duration,
}

impl<K> Member<K> {
    pub fn new(key: K, pane: &Pane, awaited: Awaited) -> Self {
        Self {
            key,
            pane: pane.clone(),
            awaited,
            freshness: Freshness::default(),
            ear: Ear::default(),
            stirred: pane.clock().now(),
            hinted: false,
            unanswered: Duration::ZERO,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.pane.limits().is_cancelled()
    }

    /// How long its next call may take, if one at the `first` try would. Each try takes as long as
    /// that and all the failed ones together, so the time doubles.
    pub fn limit(&self, first: Duration) -> Duration {
        let left = self.timeout().saturating_sub(self.unanswered);
        first.saturating_add(self.unanswered).min(left)
    }

    /// The error with which it ends, if tmux has not answered `command` for too long.
    pub fn timed_out(&self, command: &str) -> Option<Error> {
        (self.unanswered >= self.timeout()).then(|| Error::Timeout {
            command: command.into(),
            after: self.timeout(),
        })
    }

    fn may_have_changed(&self) -> bool {
        self.freshness.may_have_changed(self.pane.clock().now())
    }

    fn timeout(&self) -> Duration {
        self.pane.daemon.limits().timeout
    }

    /// Listens to its pane's store, if it waits for text and a look has shown one.
    pub fn listen(&mut self, bell: &mut Option<Bell>) {
        if let Awaited::Text(search) = &self.awaited {
            let listed = self.freshness.row().map(|row| row.scroll.store.as_deref());
            let named = listed.unwrap_or(search.store());
            self.ear.turn_to(self.pane.daemon.host(), named, bell);
        }
    }

    /// Call this before a look. If it has heard output, its text is then read afresh.
    pub fn prepare(&mut self) {
        if self.ear.forget() {
            self.freshness.note_output();
        }
    }

    /// Asks the host whether it may be about to end. That only brings a look forward. A sign that
    /// lasts counts once, since tmux's pids may mean nothing in this process's namespace.
    pub fn take_hint(&mut self) {
        if !self.pane.daemon.host().is_cheap_to_ask() {
            return;
        }
        let pid = self.freshness.row().and_then(|row| row.ending.pid);
        let hinted = match &self.awaited {
            Awaited::Job(job) | Awaited::JobOrQuestion(job) if !job.is_typed() => {
                job.seems_finished()
            }
            _ => pid.is_some_and(|pid| !self.pane.daemon.host().process_exists(pid)),
        };
        if hinted && !self.hinted {
            self.stirred = self.pane.clock().now();
        }
        self.hinted = hinted;
    }

    /// The longest pause that it can do with, between two looks that each `cost` so much.
    pub fn longest_pause(&self, cost: Duration) -> Option<Duration> {
        match &self.awaited {
            // However short that is, the daemon gets as long as a look takes.
            Awaited::Quiet(quiet) => Some(quiet.longest_pause().max(cost)),
            Awaited::JobOrQuestion(_) | Awaited::Question(_) => {
                Some(Pacing::EAGER.pause(LIVELY, cost))
            }
            _ => None,
        }
    }

    /// Adds the captures that it needs to `questions`, if there is room.
    pub fn ask_for_text(&self, questions: &mut Questions) -> TextSource {
        let (form, depth) = match &self.awaited {
            Awaited::Text(search) if self.may_have_changed() => (search.form(), search.depth()),
            Awaited::Quiet(_) => (Form::Look, SCREEN_ONLY),
            _ => return TextSource::Later,
        };
        match self.pane.captures(form, depth) {
            Ok(captures) => questions
                .capture(captures)
                .map_or(TextSource::Later, TextSource::Captured),
            Err(_) => TextSource::Alone,
        }
    }

    /// Takes one step by what `survey` shows. `limits` are for any call of its own.
    pub fn take_turn(
        &mut self,
        survey: &Survey,
        share: TextSource,
        limits: Limits,
    ) -> Result<Served> {
        let listed = survey.listed(&self.pane);
        let before = self.freshness.row().map(|row| &row.ending);
        let is_as_before = listed.is_some_and(|now| before == Some(&now.ending));
        self.note(listed);
        let may_have_changed = self.may_have_changed();
        let is_put_off = listed.is_some() && matches!(share, TextSource::Later);
        let captured = |depth| match (listed, share) {
            (Some(listed), TextSource::Captured(places)) => {
                survey.captures(places).map(|parts| Captures {
                    scroll: listed.scroll.clone(),
                    depth,
                    parts,
                })
            }
            _ => None,
        };
        let done = match &mut self.awaited {
            Awaited::Exit(wait) => {
                let ending = listed.map(|row| row.ending.clone());
                wait.step(&self.pane.under(limits), ending)?.map(Done::Exit)
            }
            Awaited::Job(job) => {
                let job = job.under(limits);
                self.end_of(&job, survey)?.map(Done::Ran)
            }
            Awaited::JobOrQuestion(job) => {
                let job = job.under(limits);
                match self.end_of(&job, survey)? {
                    Some(ran) => Some(Done::Ran(ran)),
                    None => job.question()?.map(|outcome| match outcome {
                        Outcome::Ended(ran) => Done::Ran(ran),
                        Outcome::Asks(question) => Done::Asks(question),
                    }),
                }
            }
            Awaited::Question(wait) => {
                // What it knows of the terminal would hide that the program has ended.
                if !is_as_before {
                    wait.forget_the_terminal();
                }
                wait.step_with_line(&self.pane.under(limits))?
                    .map(Done::Asks)
            }
            Awaited::Text(_) if !may_have_changed => None,
            Awaited::Text(_) | Awaited::Quiet(_) if is_put_off => return Ok(Served::PutOff),
            Awaited::Text(search) => {
                let found = search.step(&self.pane.under(limits), captured(search.depth()))?;
                self.freshness.note_read(survey.asked);
                found.map(Done::Found)
            }
            Awaited::Quiet(quiet) => {
                let pane = self.pane.under(limits);
                let look = captured(SCREEN_ONLY).map(Captures::into_look);
                let look = look.unwrap_or_else(|| pane.look(SCREEN_ONLY));
                quiet.step(&pane, look, survey.asked)?.map(Done::Found)
            }
        };
        Ok(done.map_or(Served::GoesOn, Served::Ended))
    }

    /// How `job` has ended, if it has.
    fn end_of(&mut self, job: &Job, survey: &Survey) -> Result<Option<RunOutput>> {
        let may_have_changed = self.may_have_changed();
        let is_quiet = job.is_typed() && !may_have_changed;
        if survey.listed(&self.pane).is_some() && (is_quiet || !job.may_have_ended()) {
            if may_have_changed && !job.is_typed() {
                job.keep_up()?;
                self.freshness.note_read(survey.asked);
            }
            return Ok(None);
        }
        let ran = job.try_wait()?;
        self.freshness.note_read(survey.asked);
        Ok(ran)
    }

    fn note(&mut self, listed: Option<&PaneRow>) {
        if let (Some(before), Some(now)) = (self.freshness.row(), listed)
            && before.ending != now.ending
        {
            self.stirred = self.pane.clock().now();
        }
        self.freshness.note_row(listed, self.pane.clock().now());
    }
}
