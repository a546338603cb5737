//! Deciding what a caller that wants to start a job does next. Nothing here touches a pane.
//!
//! Callers take turns, between threads and between processes. One that finds another at work joins
//! a queue in the ledger. An entry holds others up only while its stage is attended, so a caller
//! that is killed is simply passed over.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::ledger::{Entry, Interest, Live, Phase, Route};
use super::look::Look;
use crate::drive::prompt::{Dialect, Fingerprint, Next, Prompt, PromptWait};
use crate::host::Step;

/// What one caller remembers from look to look.
pub(super) struct Turn {
    pub id: u64,
    pub route: Route,
    interest: Interest,
    /// Whether a look costs round trips. Keys are typed under a guard that the cursor has not
    /// moved, and at a bare prompt that then stands in for a second look.
    is_slow: bool,
    wait: PromptWait,
    /// The jobs of others that it has tried to collect, and whether that was at a prompt.
    tried: Vec<(u64, bool)>,
    /// The prompts at which the keys of [`Action::Prepare`] have gone in. The caller adds each.
    pub prepared: Vec<Prompt>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    LookAgain,
    /// Look again after a pause. If there is no time for that, the pane is busy for this reason.
    Pause(String),
    /// The pane is busy for this reason.
    GiveUp(String),
    /// Join the queue, and wait until nobody attends to this stage.
    Queue(PathBuf),
    /// Have the ledger record the status of this earlier job, if it has one.
    Collect(Entry),
    /// Type what the route needs before its job: Ctrl-C, or the probe.
    Prepare(Prompt),
    /// Type the line that starts the job. The flag tells that the prompt has turned out to be bare.
    Start(Prompt, bool),
}

impl Turn {
    pub fn new(id: u64, route: Route, interest: Interest, is_slow: bool) -> Self {
        Self {
            id,
            route,
            interest,
            is_slow,
            wait: PromptWait::new(route.trust()),
            tried: Vec::new(),
            prepared: Vec::new(),
        }
    }

    /// A job starts once no caller is ahead, the shell is at its prompt, and the status of each
    /// earlier job is safe.
    pub fn next(&mut self, look: &Look, now: Instant) -> Action {
        let action = self.decide(look, now);
        if !matches!(action, Action::LookAgain | Action::Pause(_)) {
            self.wait = PromptWait::new(self.route.trust());
        }
        action
    }

    fn decide(&mut self, look: &Look, now: Instant) -> Action {
        if let Some(stage) = self.caller_ahead(look) {
            return Action::Queue(stage.into());
        }
        // A typed job that is listed as running can keep its shell's prompt from counting.
        if let Some(entry) = self.try_once(look, false) {
            return Action::Collect(entry);
        }
        let name = &look.facts.view.report.command;
        let prompt = match self.wait.next(&look.facts, now) {
            Next::Ready(prompt) => prompt,
            Next::Confirm(prompt) if self.is_slow && prompt.bare => prompt,
            Next::Confirm(_) => return Action::LookAgain,
            Next::Pause(reason) => return Action::Pause(reason.describe(name)),
            Next::GiveUp(reason) => return Action::GiveUp(reason.describe(name)),
        };
        match (self.try_once(look, true), self.route) {
            (Some(entry), _) => Action::Collect(entry),
            (None, Route::Staged) => self.clear_the_line(look, prompt),
            (None, Route::Typed) if self.prepared.is_empty() => Action::Prepare(prompt),
            (None, Route::Typed) => Action::Start(prompt, false),
        }
    }

    /// The stage of the last caller that is waiting for its job, or was in the queue before this.
    fn caller_ahead<'l>(&self, look: &'l Look) -> Option<&'l Path> {
        let entries = &look.ledger.entries;
        let earlier = entries.iter().take_while(|entry| entry.id != self.id);
        let at_work = entries.iter().filter(|entry| entry.live().is_some());
        let is_attended = |entry: &&Entry| look.attended.contains(&entry.id);
        at_work.chain(earlier).filter(is_attended).last()?.stage()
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

    /// Drops what may have been typed at `prompt`. Ctrl-C is the one key that does so in every
    /// shell and editing mode, and the terminal takes it before any key binding can.
    fn clear_the_line(&mut self, look: &Look, prompt: Prompt) -> Action {
        let leader = look.facts.front.leader.as_ref();
        if let Some(user) = leader.and_then(|leader| leader.stranger) {
            return Action::GiveUp(format!(
                "its shell belongs to another user (uid {user}), who cannot read the command's \
                 private folder; `Run::assume_shell` needs none"
            ));
        }
        let refuse =
            |why| Action::GiveUp(format!("text seems to be typed at its prompt, and {why}"));
        let is_bare = match &self.prepared[..] {
            [.., before] if before.line != prompt.line => false,
            [before] if before.place != prompt.place => true,
            // Only fish draws no new prompt for Ctrl-C on an empty line. It also misses one that
            // comes as it is waking, so once shows nothing.
            [_] if prompt.dialect != Dialect::Fish => return refuse("Ctrl-C left it"),
            [_, _, ..] => true,
            _ if prompt.bare || prompt.line.is_empty() => false,
            _ if prompt.fragile => {
                return refuse("Ctrl-C would also end a program that runs beside the shell");
            }
            _ => return Action::Prepare(prompt),
        };
        self.prepared.clear();
        Action::Start(prompt, is_bare)
    }

    /// What keeps this caller's place in the queue.
    pub fn queued(&self, stage: &Path) -> Entry {
        self.entry(Phase::Queued(stage.into()))
    }

    /// The entry for a job that starts at the prompt that `look` shows.
    pub fn job(&self, look: &Look, stage: &Path) -> Entry {
        let (view, leader) = (&look.facts.view, look.facts.front.leader.as_ref());
        self.entry(Phase::Live(Live {
            stage: stage.into(),
            route: self.route,
            first: view.first(),
            front: leader.map_or(view.first(), |leader| leader.pid),
            history: view.report.history,
            prompt: Fingerprint::of(view.line()),
            asked: None,
        }))
    }

    /// The entries that nobody can want once that job has started.
    pub fn done_with<'l>(&self, look: &'l Look) -> impl Iterator<Item = &'l Entry> {
        let others = look.ledger.entries.iter();
        others.filter(|entry| match (&entry.phase, look.steps.get(&entry.id)) {
            (Phase::Queued(_), _) => entry.id != self.id && !look.attended.contains(&entry.id),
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
