//! One look at a pane's shell together with its jobs, and looking until the shell is at its prompt.

use std::collections::BTreeMap;
use std::time::Duration;

use super::ledger::{Entry, Ledger, Route};
use super::marker::is_last_marker;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::drive::prompt::{Facts, Next, Observer, Prompt, PromptWait, Reason, Trust};
use crate::host::{Stage, Step, tools};
use crate::objects::pane::Pane;

pub(super) struct Look {
    pub facts: Facts,
    pub ledger: Ledger,
    /// The entries of other callers that are still waiting, for their turn or for their job.
    pub attended: Vec<u64>,
    /// How far each staged job has got, if that can be told.
    pub steps: BTreeMap<u64, Step>,
    /// How long it took to gather the facts.
    pub cost: Duration,
}

impl Look {
    /// Only for a `caller` that wants a turn does this find out who else is waiting.
    pub fn take(pane: &Pane, observer: &mut Observer, caller: Option<u64>) -> Result<Self> {
        let began = pane.clock().now();
        let (mut look, host) = (Self::new(observer.gather(pane)?), pane.daemon.host());
        look.cost = pane.clock().since(began);
        for entry in &look.ledger.entries {
            // This comes first, since a job that has not begun once its caller has left never will.
            let is_another = caller.is_some_and(|id| id != entry.id);
            if is_another && entry.stage().is_some_and(|stage| host.is_attended(stage)) {
                look.attended.push(entry.id);
            }
            match entry.log().map(|stage| host.progress(stage)) {
                Some(Ok(progress)) => drop(look.steps.insert(entry.id, progress.step)),
                Some(Err(error)) if tools::is_unusable(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(look.completed())
    }

    /// The look before any stage has been examined.
    pub fn new(facts: Facts) -> Self {
        Self {
            ledger: Ledger::parse(&facts.view.report.jobs),
            facts,
            attended: Vec::new(),
            steps: BTreeMap::new(),
            cost: Duration::ZERO,
        }
    }

    /// Adds to its facts what the jobs mean for the prompt.
    pub fn completed(mut self) -> Self {
        let (entries, facts) = (&self.ledger.entries, &mut self.facts);
        // A folder that cannot be read may be in use.
        let may_run = |it: &&Entry| self.steps.get(&it.id).is_none_or(|step| step.is_in_use());
        let running = || entries.iter().filter(may_run).filter_map(Entry::live);
        let leader = facts.front.leader.as_ref();
        facts.jobs.holds_the_front = leader.is_some_and(|leader| match &leader.files {
            Some(files) => files.iter().any(|file| Stage::is_held_file(file)),
            None => running().any(|job| job.route == Route::Staged && job.front == leader.pid),
        });
        facts.jobs.is_one_running = running().next().is_some();
        facts.jobs.is_one_uncollected = entries.iter().any(|entry| entry.live().is_some());
        facts.jobs.has_one_just_ended =
            (facts.view.rows_above_cursor().last()).is_some_and(is_last_marker);
        self
    }
}

/// A prompt, and the look that found it.
pub(super) type Found = Option<(Prompt, Look)>;

/// The prompt, if a shell is in front and comes to one within `limit`.
pub(super) fn prompt_within(pane: &Pane, wait: &mut PromptWait, limit: Duration) -> Result<Found> {
    match look_on(pane, wait, limit, |reason| reason == Reason::Coming) {
        Err(Error::PaneBusy { .. }) => Ok(None),
        found => found,
    }
}

/// Looks for a prompt for up to `limit`, while the reason that there is none `may_pass`.
fn look_on(
    pane: &Pane,
    wait: &mut PromptWait,
    limit: Duration,
    may_pass: fn(Reason) -> bool,
) -> Result<Found> {
    let (mut observer, mut pace) = (Observer::default(), Pace::new(pane.deadline(limit)));
    loop {
        let look = Look::take(pane, &mut observer, None)?;
        match wait.next(&look.facts, pane.clock().now()) {
            Next::Ready(prompt) => return Ok(Some((prompt, look))),
            Next::Confirm => {}
            Next::Pause(why) | Next::GiveUp(why) if may_pass(why) && pace.pause() => {}
            _ => return Ok(None),
        }
    }
}

impl Pane {
    /// Whether a shell is in front, and is at its prompt or comes to it in a moment.
    #[cfg(feature = "screen")]
    pub(crate) fn is_at_a_prompt(&self) -> Result<bool> {
        const MOMENT: Duration = Duration::from_secs(1);
        let Look { facts, .. } = Look::take(self, &mut Observer::default(), None)?;
        let comes = || prompt_within(self, &mut PromptWait::new(Trust::Proof), MOMENT);
        Ok(Trust::Proof.finds_a_prompt(&facts)
            || facts.has_a_shell_alone_in_front() && comes()?.is_some())
    }

    /// Waits until an interactive shell is itself in front, has read all its input, and is at its
    /// prompt. The shells that it knows are sh, dash, ash, ksh, mksh, bash, zsh and fish.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// // A shell can lose keys that come before its first prompt.
    /// pane.wait_for_shell(patience)?;
    /// assert!(pane.capture()?.ends_with("$\n"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text), and [`PaneBusy`](crate::Error::PaneBusy) at once
    /// if the pane is in copy mode or another mode, where keys would not reach the shell.
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.operate_waiting(timeout, |pane, deadline| {
            let found = look_on(pane, &mut PromptWait::new(Trust::Proof), timeout, |_| true)?;
            let timed_out = || pane.timed_out("a shell's prompt", deadline);
            found.map(drop).ok_or_else(timed_out)
        })
    }
}

#[cfg(test)]
impl Look {
    /// A look at bash, with `entries` as for [`Ledger::of`]. Each staged job is at `step`.
    pub fn of(screen: &str, entries: &str, attended: &[u64], step: Step) -> Self {
        let mut look = Self::new(Facts::of("bash", screen));
        look.ledger = Ledger::of(entries);
        look.attended = attended.into();
        let staged = look.ledger.entries.iter().filter(|it| it.log().is_some());
        look.steps = staged.map(|entry| (entry.id, step)).collect();
        look.completed()
    }
}
