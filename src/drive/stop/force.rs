//! Killing what is left of a pane's tree.
//!
//! A process that forks between a look and its death leaves a child that nothing may link to the
//! pane. So all are stopped first, until a look finds nobody new, and only then killed.

use std::collections::BTreeSet;
use std::time::Duration;

use super::tracker::{Tracker, send};
use super::tree::is_wrapper;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::Operate;
use crate::host::{Delivery, Entry, Identity, Recipient, Signal, State};

/// How long killed processes get to go.
const KILLING_TIME: Duration = Duration::from_secs(10);
/// How long a wrapper gets to end by itself. Its own wait takes a second at most.
const WRAPPER_TIME: Duration = Duration::from_secs(3);
/// How long to wait for all to stop. One that waits in the kernel, as after `vfork`, never does.
const STOPPING_TIME: Duration = Duration::from_millis(250);

/// Kills every member, and returns when all have gone. The tracker must be fresh.
pub(super) fn kill_all(tracker: &mut Tracker<'_>) -> Result<()> {
    let mut force = Force {
        deadline: tracker.pane.deadline(KILLING_TIME),
        tracker,
        stopped: BTreeSet::new(),
        killed: BTreeSet::new(),
    };
    let result = force.run();
    // A process that could not be killed must not be left stopped.
    let resume = each(&force.stopped, Signal::Continue);
    let resumed = send(&force.tracker.pane.tidying(), &resume);
    result.and(resumed.map(drop))
}

struct Force<'s, 'a> {
    tracker: &'s mut Tracker<'a>,
    deadline: Deadline<'a>,
    /// Those that were stopped, and not killed since.
    stopped: BTreeSet<Recipient>,
    /// Those that were sent `SIGKILL`, whether or not it reached them.
    killed: BTreeSet<Identity>,
}

impl Force<'_, '_> {
    fn run(&mut self) -> Result<()> {
        let mut pace = Pace::new(self.deadline);
        loop {
            self.stop()?;
            // With no member in sight, this still reaches any that hide in the tree's groups.
            self.kill()?;
            if self.tracker.tree.living.is_empty() {
                return Ok(());
            }
            let has_time = pace.pause();
            self.tracker.refresh()?;
            if !has_time && !self.tracker.tree.living.is_empty() {
                let what = format!("killed processes to end: {}", pids(self.targets()));
                return Err(self.deadline.missed(what, Text::default()));
            }
        }
    }

    /// The members to be killed now.
    fn targets(&self) -> impl Iterator<Item = &Entry> {
        let spares_wrappers = self.deadline.elapsed() < WRAPPER_TIME;
        let members = self.tracker.tree.living.iter();
        members.filter(move |entry| !(spares_wrappers && is_wrapper(entry)))
    }

    /// Stops the targets, until a look finds each as it was left.
    fn stop(&mut self) -> Result<()> {
        let mut pace = Pace::new(self.deadline.at_most(STOPPING_TIME));
        loop {
            let is_loose = |entry: &&Entry| {
                let is_held = entry.state == State::Stopped
                    && self.stopped.contains(&Recipient::Process(entry.id));
                !is_held && !self.killed.contains(&entry.id)
            };
            let loose: Vec<Identity> = self.targets().filter(is_loose).map(|it| it.id).collect();
            if loose.is_empty() {
                return Ok(());
            }
            // tmux continues a first process that stops, and all of its group with it. So that one
            // is killed at once.
            let first = self.tracker.tree.first().map(|first| first.id);
            if let Some(first) = first.filter(|first| loose.contains(first)) {
                let children = self.tracker.pane.daemon.host().kill_parent(first);
                self.tracker.tree.adopt(children);
                self.killed.insert(first);
            }
            let mut recipients = self.tracker.tree.whole_groups();
            recipients.extend(loose.iter().map(|&id| Recipient::Process(id)));
            // They are noted first, because a step that fails may still have stopped them.
            self.stopped.extend(&recipients);
            send(self.tracker.pane, &each(&recipients, Signal::Stop))?;

            let has_time = pace.pause();
            self.tracker.refresh()?;
            if !has_time {
                return Ok(());
            }
        }
    }

    /// Kills the targets. It is an error if the system refuses for all of them.
    fn kill(&mut self) -> Result<()> {
        let targets: Vec<Identity> = self.targets().map(|entry| entry.id).collect();
        // Processes sort before groups, so the first deliveries are theirs.
        let mut recipients = self.tracker.tree.whole_groups();
        recipients.extend(targets.iter().map(|&id| Recipient::Process(id)));
        let mut sent = send(self.tracker.pane, &each(&recipients, Signal::Kill))?;
        sent.truncate(targets.len());
        self.killed.extend(&targets);

        let is_all_refused = sent.iter().all(|it| matches!(it, Delivery::Refused(_)));
        if is_all_refused && let Some(Delivery::Refused(error)) = sent.pop() {
            let (left, pane) = (pids(self.targets()), self.tracker.pane);
            return Err(Error::io(format!("kill {left} in pane {pane}"), error));
        }
        // All that were stopped have now been killed, or had gone already.
        self.stopped.clear();
        Ok(())
    }
}

fn each(recipients: &BTreeSet<Recipient>, signal: Signal) -> Vec<(Recipient, Signal)> {
    recipients.iter().map(|&it| (it, signal)).collect()
}

fn pids<'e>(entries: impl Iterator<Item = &'e Entry>) -> String {
    Vec::from_iter(entries.map(|entry| format!("pid {}", entry.id.pid))).join(", ")
}
