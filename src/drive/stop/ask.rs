//! Asking a pane's processes to end, and giving them time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::tracker::{Tracker, send};
use super::tree::{Tree, is_wrapper};
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::drive::prompt::{is_interactive_shell, is_renamed_shell};
use crate::host::{Entry, Identity, Recipient, Signal};

/// The longest time between two looks. A process is followed only once a look has found it.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// How long a process whose arguments cannot be read may be taken to be between two programs.
const STARTING: Duration = Duration::from_secs(1);

/// Asks, and returns when all have gone or `grace` is over. The tracker is then fresh.
pub(super) fn ask_and_wait(tracker: &mut Tracker<'_>, grace: Duration) -> Result<()> {
    let mut pace = Pace::new(tracker.pane.deadline(grace)).at_most(LONGEST_PAUSE);
    let mut asking = Asking::default();
    tracker.refresh()?;
    while !tracker.tree.living.is_empty() {
        let may_wait = pace.deadline.elapsed() < STARTING.min(grace / 2);
        if !(may_wait && tracker.tree.may_hide_a_wrapper()) {
            send(tracker.pane, &asking.next(&tracker.tree))?;
        }
        let has_time = pace.pause();
        tracker.refresh()?;
        if !has_time {
            break;
        }
        // Most programs have gone by now, and so need not have their files read.
        if let Some(suspect) = asking.suspect(&tracker.tree) {
            let is_shell = is_renamed_shell(tracker.pane.daemon.host(), suspect)?;
            asking.examined.insert(suspect.id, is_shell);
        }
    }
    Ok(())
}

/// Who has been asked so far.
#[derive(Default)]
struct Asking {
    terminated: BTreeSet<Identity>,
    hung_up: BTreeSet<Identity>,
    /// Whether each process whose file has been read is an interactive shell.
    examined: BTreeMap<Identity, bool>,
}

impl Asking {
    /// The signals that are due.
    ///
    /// `SIGTERM` goes out once, because what starts after it may be part of cleaning up. Shells
    /// come last, because a shell that is hung up on cuts its jobs short.
    fn next(&mut self, tree: &Tree) -> Vec<(Recipient, Signal)> {
        let (shells, programs): (Vec<&Entry>, Vec<&Entry>) = tree
            .living
            .iter()
            .filter(|entry| !is_wrapper(entry))
            .partition(|entry| self.is_shell(entry));
        let is_first_time = self.terminated.is_empty() && self.hung_up.is_empty();
        let was_asked = |entry: &&Entry| self.terminated.contains(&entry.id);
        if is_first_time && !programs.is_empty() {
            ask(&programs, Signal::Terminate, &mut self.terminated)
        } else if programs.iter().any(was_asked) {
            Vec::new()
        } else {
            ask(&shells, Signal::Hangup, &mut self.hung_up)
        }
    }

    /// Whether this is an interactive shell on a terminal. Such a shell ignores `SIGTERM`.
    fn is_shell(&self, entry: &Entry) -> bool {
        leads_a_job(entry)
            && (is_interactive_shell(&entry.args) || self.examined.get(&entry.id) == Some(&true))
    }

    /// A process that has outlived `SIGTERM`, and may be a shell under another name.
    fn suspect<'t>(&self, tree: &'t Tree) -> Option<&'t Entry> {
        let is_open = |id| self.terminated.contains(id) && !self.examined.contains_key(id);
        (tree.living.iter()).find(|entry| leads_a_job(entry) && is_open(&entry.id))
    }
}

/// `signal` for each of `members` that is not yet among `asked`. A stopped process acts on it only
/// once it is continued.
fn ask(
    members: &[&Entry],
    signal: Signal,
    asked: &mut BTreeSet<Identity>,
) -> Vec<(Recipient, Signal)> {
    let new = members.iter().filter(|entry| asked.insert(entry.id));
    let new: Vec<_> = new.map(|entry| Recipient::Process(entry.id)).collect();
    let to_all = |signal| new.iter().map(move |&recipient| (recipient, signal));
    to_all(signal).chain(to_all(Signal::Continue)).collect()
}

fn leads_a_job(entry: &Entry) -> bool {
    entry.terminal.is_some() && entry.group == entry.id.pid
}
