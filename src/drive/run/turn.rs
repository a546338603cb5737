//! Deciding what a caller that wants to start a job does next. Nothing here touches a pane.
//!
//! Callers take turns, between threads and between processes. One that has to wait joins a queue in
//! the ledger. An entry holds others up only while its stage is attended, so a caller that is
//! killed is passed over at once. One that is stopped or cut off is passed over once it has left
//! the pane idle for a while. That takes away its place, and never its job's result.

use std::mem;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::clearing::{self, CTRL_C, Clearing};
use super::ledger::{Entry, Interest, Live, Origin, Phase, Route};
use super::look::Look;
use super::marker::Markers;
use super::typed;
use crate::drive::prompt::{Fingerprint, Next, Prompt, PromptWait, asks_for_more};
use crate::host::Step;

/// How long a caller waits before it joins the queue. A shell that has just ended a job needs less
/// to draw its prompt.
const BEFORE_QUEUEING: Duration = Duration::from_millis(20);
/// How long the caller whose turn it is may leave the pane idle.
const IDLE_TURN: Duration = Duration::from_secs(2);
/// One that is in the queue also gets the time of this many of its own looks, which may be slow.
const LOOKS_TO_START: u32 = 10;
/// How long it may leave the shell waiting for its command, which is then called off.
const IDLE_HANDOVER: Duration = Duration::from_secs(5);

/// What one caller remembers from look to look.
pub(super) struct Turn {
    pub id: u64,
    pub route: Route,
    interest: Interest,
    wait: PromptWait,
    /// When it took its first look.
    came: Option<Instant>,
    /// The newest job that was live at the last look.
    newest: Option<u64>,
    /// The caller that is leaving the pane idle, how far its job has got, and since when.
    idler: Option<((u64, Option<Step>), Instant)>,
    /// The jobs of others that it has tried to collect, and whether that was at a prompt.
    tried: Vec<(u64, bool)>,
    clearing: Clearing,
    is_probed: bool,
    /// Whether it has tried to type. If it is still not listed, another has got in first.
    has_tried: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    LookAgain,
    /// Look again after a pause. If there is no time for that, the pane is busy for this reason.
    Pause(String),
    /// The pane is busy for this reason.
    GiveUp(String),
    /// Be in the queue. If a stage is ahead, wait a while for nobody to attend to it.
    Queue(Option<PathBuf>),
    /// Take the turn from this entry's caller.
    PassOver(Entry),
    /// Press Ctrl-C, to free a shell that is waiting for a command in vain.
    CallOff,
    /// Have the ledger record the status of this earlier job, if it has one.
    Collect(Entry),
    /// Type these keys at the prompt, and [note](Turn::note) that they have gone in.
    Prepare(String, Prompt),
    /// Type the line that starts the job. The flag tells that the prompt has turned out to be bare.
    Start(Prompt, bool),
}

impl Turn {
    pub fn new(id: u64, route: Route, interest: Interest) -> Self {
        Self {
            id,
            route,
            interest,
            wait: PromptWait::new(route.trust()),
            came: None,
            newest: None,
            idler: None,
            tried: Vec::new(),
            clearing: Clearing::default(),
            is_probed: false,
            has_tried: false,
        }
    }

    /// A job starts once no caller is ahead, the shell is at an empty prompt, and the status of
    /// each earlier job is safe.
    pub fn next(&mut self, look: &Look, now: Instant) -> Action {
        let newest = look.ledger.entries.iter().rfind(|it| it.live().is_some());
        let newest = newest.map(|entry| entry.id);
        if mem::replace(&mut self.newest, newest) != newest {
            self.wait = PromptWait::new(self.route.trust());
        }
        if mem::take(&mut self.has_tried) && !self.is_listed(look) {
            return Action::Queue(None);
        }
        let waited = now - *self.came.get_or_insert(now);
        match self.decide(look, now) {
            Action::Pause(_) if waited >= BEFORE_QUEUEING && !self.is_listed(look) => {
                Action::Queue(None)
            }
            action @ (Action::LookAgain | Action::Pause(_) | Action::Queue(_)) => action,
            action => {
                self.has_tried = matches!(action, Action::Prepare(..) | Action::Start(..));
                self.wait = PromptWait::new(self.route.trust());
                action
            }
        }
    }

    pub fn is_listed(&self, look: &Look) -> bool {
        look.ledger.find(self.id).is_some()
    }

    /// Notes that the keys of [`Action::Prepare`] have gone in. True if they were the probe.
    pub fn note(&mut self, keys: String, prompt: Prompt) -> bool {
        self.is_probed = self.route == Route::Typed && keys != CTRL_C;
        self.clearing.note(keys, prompt);
        self.is_probed
    }

    fn decide(&mut self, look: &Look, now: Instant) -> Action {
        if let Some(action) = self.stay_in_line(look, now) {
            return action;
        }
        // A typed job that is listed as running can keep its shell's prompt from counting.
        if let Some(entry) = self.try_once(look, false) {
            return Action::Collect(entry);
        }
        let name = &look.facts.view.report.command;
        let prompt = match self.wait.next(&look.facts, now) {
            Next::Ready(prompt) => prompt,
            // The guard on our keys cannot stand in for a second look. It misses new text after a
            // cursor that has come back to its place.
            Next::Confirm => return Action::LookAgain,
            Next::Pause(reason) => return Action::Pause(reason.describe(name)),
            Next::GiveUp(reason) => return Action::GiveUp(reason.describe(name)),
        };
        let stranger = (look.facts.front.leader.as_ref()).and_then(|leader| leader.stranger);
        match (self.try_once(look, true), self.route, stranger) {
            (Some(entry), ..) => Action::Collect(entry),
            (None, Route::Typed, _) => self.probe(prompt, now),
            (None, Route::Staged, None) => self.clear_the_buffer(prompt, now),
            (None, Route::Staged, Some(user)) => Action::GiveUp(format!(
                "its shell belongs to another user (uid {user}), who cannot read the command's \
                 private folder; `Run::assume_shell` needs none"
            )),
        }
    }

    /// What to do about the callers that are waiting for their jobs, or were in the queue before
    /// this one. `None` if there are none.
    fn stay_in_line(&mut self, look: &Look, now: Instant) -> Option<Action> {
        let (entries, idler) = (&look.ledger.entries, self.idler.take());
        let earlier = entries.iter().take_while(|entry| entry.id != self.id);
        let at_work = entries.iter().filter(|entry| entry.live().is_some());
        let is_attended = |entry: &&Entry| look.attended.contains(&entry.id);
        let ahead = Vec::from_iter(at_work.chain(earlier).filter(is_attended));
        let (&first, &last) = (ahead.first()?, ahead.last()?);

        let step = look.steps.get(&first.id).copied();
        let is_idle = match step {
            Some(Step::Running) => false,
            Some(Step::Ready | Step::Ended(_)) => true,
            _ => self.route.trust().finds_a_prompt(&look.facts),
        };
        let state = (first.id, step);
        let since = idler.filter(|it| it.0 == state).map_or(now, |it| it.1);
        let pass_over = Action::PassOver(first.clone());
        let (patience, remedy) = match (step, &first.phase) {
            (Some(Step::Ready), _) => (IDLE_HANDOVER, Action::CallOff),
            (_, Phase::Queued(_, cost)) => (IDLE_TURN + *cost * LOOKS_TO_START, pass_over),
            _ => (IDLE_TURN, pass_over),
        };
        if is_idle && now - since >= patience {
            return Some(remedy);
        }
        self.idler = is_idle.then_some((state, since));

        // What keeps the first in the queue from starting would keep this one too.
        if first.live().is_some() {
            self.wait = PromptWait::new(self.route.trust());
        } else if let Next::GiveUp(reason) = self.wait.next(&look.facts, now) {
            let name = &look.facts.view.report.command;
            return Some(Action::GiveUp(reason.describe(name)));
        }
        Some(Action::Queue(last.stage().map(Path::to_owned)))
    }

    /// A job that may have ended, and that it has not tried to collect. That is due `at_a_prompt`,
    /// since any line that is typed there replaces the status of a job that was cut short.
    fn try_once(&mut self, look: &Look, at_a_prompt: bool) -> Option<Entry> {
        let is_due = |entry: &&Entry| match look.steps.get(&entry.id) {
            _ if self.tried.contains(&(entry.id, at_a_prompt)) => false,
            Some(Step::Ended(_) | Step::Abandoned | Step::Gone) => {
                at_a_prompt && entry.interest != Interest::Caller
            }
            _ => entry.is_typed(),
        };
        let entry = look.ledger.entries.iter().find(is_due)?;
        self.tried.push((entry.id, at_a_prompt));
        Some(entry.clone())
    }

    fn clear_the_buffer(&mut self, prompt: Prompt, now: Instant) -> Action {
        match self.clearing.next(&prompt, now) {
            clearing::Next::Press(keys) => Action::Prepare(keys.into(), prompt),
            clearing::Next::Pause => Action::Pause("its shell has not drawn a new prompt".into()),
            clearing::Next::Done(is_bare) => {
                self.clearing = Clearing::default();
                Action::Start(prompt, is_bare)
            }
            clearing::Next::Refuse(why) => {
                Action::GiveUp(format!("text seems to be typed at its prompt, and {why}"))
            }
        }
    }

    /// Has a shell that cannot be seen show that it is one. The probe erases what may be typed.
    fn probe(&mut self, prompt: Prompt, now: Instant) -> Action {
        if self.is_probed {
            return Action::Start(prompt, false);
        }
        // Only Ctrl-C drops the lines that a shell has already read.
        if self.clearing.has_begun()
            || (asks_for_more(&prompt.line) && prompt.bars_ctrl_c.is_none())
        {
            match self.clear_the_buffer(prompt.clone(), now) {
                Action::Start(..) => {}
                action => return action,
            }
        }
        Action::Prepare(typed::probe(Markers { id: self.id }, &prompt), prompt)
    }

    /// What keeps this caller's place in the queue.
    pub fn queued(&self, look: &Look, stage: &Path) -> Entry {
        self.entry(Phase::Queued(stage.into(), look.cost))
    }

    /// The entry for a job that starts when `line` is typed at the prompt that `look` shows.
    pub fn job(&self, look: &Look, stage: &Path, line: &str) -> Entry {
        let (view, leader) = (&look.facts.view, look.facts.front.leader.as_ref());
        let report = &view.report;
        let columns = (report.cursor_x).saturating_add(line.len().try_into().unwrap_or(u32::MAX));
        let origin = Origin {
            log: None,
            history: report.history,
            row: match report.alternate {
                // The job starts on the other screen, wherever the cursor was there.
                true => report.height,
                // The first marker takes one more.
                false => report.cursor_y + columns.div_ceil(report.width.max(1)) + 1,
            },
        };
        self.entry(Phase::Live(Live {
            stage: stage.into(),
            route: self.route,
            first: view.first(),
            front: leader.map_or(view.first(), |leader| leader.pid),
            origin,
            prompt: Fingerprint::of(view.line()),
            asked: None,
        }))
    }

    /// The entries that nobody can want once that job has started.
    pub fn done_with<'l>(&self, look: &'l Look) -> impl Iterator<Item = &'l Entry> {
        let others = look.ledger.entries.iter();
        others.filter(|entry| match (&entry.phase, look.steps.get(&entry.id)) {
            (Phase::Queued(..), _) => entry.id != self.id && !look.attended.contains(&entry.id),
            (Phase::Live(live), _) if live.first != look.facts.view.first() => true,
            (Phase::Ended(_), _) | (_, Some(Step::Ended(_))) => entry.interest == Interest::Caller,
            (Phase::Live(_), step) => step.is_some_and(|step| !step.is_in_use()),
        })
    }

    /// Those of them that have logged no status. Preparing the shell replaces `$?`, so it must not
    /// be asked for theirs afterwards, and the screen may be slow to show that.
    pub fn spoiled<'l>(&self, look: &'l Look) -> impl Iterator<Item = &'l Entry> {
        let has_status = |entry: &Entry| matches!(look.steps.get(&entry.id), Some(Step::Ended(_)));
        self.done_with(look)
            .filter(move |entry| entry.live().is_some() && !has_status(entry))
    }

    fn entry(&self, phase: Phase) -> Entry {
        Entry {
            id: self.id,
            interest: self.interest,
            phase,
        }
    }
}

#[cfg(test)]
#[path = "../../../tests/inside/turn.rs"]
mod tests;
