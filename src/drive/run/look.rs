//! One look at a pane's shell together with its jobs, and looking until the shell is at its prompt.

use std::collections::BTreeMap;
use std::time::Duration;

use super::ledger::{Entry, Ledger};
use super::marker::is_last_marker;
use crate::base::deadline::Deadline;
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
}

impl Look {
    /// Only for a `caller` that wants a turn does this find out who else is waiting.
    pub fn take(pane: &Pane, observer: &mut Observer, caller: Option<u64>) -> Result<Self> {
        let (facts, host) = (observer.gather(pane)?, pane.daemon.host());
        let ledger = Ledger::parse(&facts.view.report.jobs);
        let (mut attended, mut steps) = (Vec::new(), BTreeMap::new());
        for entry in &ledger.entries {
            // This comes first, since a job that has not begun once its caller has left never will.
            let is_another = caller.is_some_and(|id| id != entry.id);
            if is_another && entry.stage().is_some_and(|stage| host.is_attended(stage)) {
                attended.push(entry.id);
            }
            match entry.log().map(|stage| host.progress(stage)) {
                Some(Ok(progress)) => drop(steps.insert(entry.id, progress.step)),
                Some(Err(error)) if tools::is_unusable(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(Self::new(facts, ledger, attended, steps))
    }

    /// Adds to `facts` what the jobs mean for the prompt.
    pub fn new(
        mut facts: Facts,
        ledger: Ledger,
        attended: Vec<u64>,
        steps: BTreeMap<u64, Step>,
    ) -> Self {
        let live = || ledger.entries.iter().filter(|entry| entry.live().is_some());
        // A folder that cannot be read may be in use.
        let may_run = |entry: &&Entry| steps.get(&entry.id).is_none_or(|step| step.is_in_use());
        let staged = live().filter(may_run).filter(|entry| entry.log().is_some());
        let mut shells = staged.filter_map(Entry::live).map(|live| live.front);
        let leader = facts.front.leader.as_ref();
        facts.jobs.holds_the_front = leader.is_some_and(|leader| match &leader.files {
            Some(files) => files.iter().any(|file| Stage::is_held_file(file)),
            None => shells.any(|shell| shell == leader.pid),
        });
        facts.jobs.is_one_running = live().any(|entry| may_run(&entry));
        facts.jobs.is_one_uncollected = live().next().is_some();
        facts.jobs.has_one_just_ended = is_last_marker(facts.view.row_above_cursor());
        Self {
            facts,
            ledger,
            attended,
            steps,
        }
    }
}

/// Looks until there is a prompt, the deadline has passed, or a reason is not `worth_waiting` for.
fn wait_for_prompt(
    pane: &Pane,
    wait: &mut PromptWait,
    trust: Trust,
    deadline: Deadline,
    worth_waiting: fn(Reason) -> bool,
) -> Result<Option<(Prompt, Look)>> {
    let (mut observer, mut pace) = (Observer::default(), Pace::new(deadline));
    loop {
        let look = Look::take(pane, &mut observer, None)?;
        match wait.next(&look.facts, trust, pane.clock().now()) {
            Next::Ready(prompt) => return Ok(Some((prompt, look))),
            Next::Confirm(_) => {}
            Next::Pause(why) | Next::GiveUp(why) if worth_waiting(why) && pace.pause() => {}
            _ => return Ok(None),
        }
    }
}

/// The prompt, if a shell is in front and comes to one within `limit`.
pub(super) fn prompt_within(
    pane: &Pane,
    wait: &mut PromptWait,
    trust: Trust,
    limit: Duration,
) -> Result<Option<(Prompt, Look)>> {
    let is_coming = |reason| reason == Reason::Coming;
    match wait_for_prompt(pane, wait, trust, pane.deadline(limit), is_coming) {
        Err(Error::PaneBusy { .. }) => Ok(None),
        found => found,
    }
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
    /// assert!(pane.capture()?.ends_with("$\n"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text), and [`PaneBusy`](crate::Error::PaneBusy) at once
    /// if the pane is in copy mode or another mode, where keys would not reach the shell.
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.operate_waiting(timeout, |pane, deadline| {
            let mut wait = PromptWait::default();
            match wait_for_prompt(pane, &mut wait, Trust::Proof, deadline, |_| true)? {
                Some(_) => Ok(()),
                None => Err(pane.timed_out("a shell's prompt", deadline)),
            }
        })
    }
}

#[cfg(test)]
impl Look {
    /// A look at bash, with `entries` as for [`Ledger::of`]. Each staged job is at `step`.
    pub fn of(screen: &str, entries: &str, attended: &[u64], step: Step) -> Self {
        let ledger = Ledger::of(entries);
        let staged = ledger.entries.iter().filter(|entry| entry.log().is_some());
        let steps = staged.map(|entry| (entry.id, step)).collect();
        Self::new(Facts::of("bash", screen), ledger, attended.into(), steps)
    }
}
