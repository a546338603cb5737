//! Finding a pane's tree on the host, and looking at it again.

use std::io;
use std::time::{Duration, SystemTime};

use super::tree::Tree;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::{Call, Operate};
use crate::drive::exit::Ending;
use crate::host::{Census, Delivery, Entry, Recipient, Signal, State, Subject};
use crate::objects::pane::Pane;
use crate::record::declare::row;

/// How long one census may take.
const CENSUS_TIME: Duration = Duration::from_secs(10);
/// How long a first process gets to start its program, and tmux to notice that it has ended.
const SETTLING_TIME: Duration = Duration::from_secs(2);

row! {
    Life {
        dead: bool = "pane_dead",
        pid: Option<u32> = "pane_pid",
        died: Option<SystemTime> = "pane_dead_time",
    }
}

/// A pane with its processes, as the last look showed them.
pub(super) struct Tracker<'a> {
    pub pane: &'a Pane,
    pub subject: Subject,
    /// Whether tmux had closed the pane's terminal at the first look.
    pub was_dead: bool,
    pub tree: Tree,
}

impl<'a> Tracker<'a> {
    /// Takes the first look. `call` has the guards that the pane must pass.
    pub fn of(pane: &'a Pane, call: &Call<'_>) -> Result<Self> {
        let mut settling = None;
        loop {
            let life: Life = call.clone().read(&pane.target())?;
            let subject = Subject {
                daemon: pane.daemon.pid(),
                pane: pane.id(),
                first: life.pid.unwrap_or_default(),
                died: life.died.filter(|_| life.dead),
            };
            let census = take_census(pane, subject)?;
            let daemon = census.get(&subject.daemon).ok_or_else(|| unseen(pane))?;
            // A dead pane's pid may have passed to another of the daemon's children.
            let first = census.get(&subject.first).filter(|first| {
                first.parent == subject.daemon && (!life.dead || first.is_from_pane)
            });
            // A pane that was made empty has no process.
            let is_missing = first.is_none() && !life.dead && subject.first != 0;
            let is_unsettled = is_missing || first.is_some_and(|first| is_starting(first, daemon));
            // The time starts here, so that tmux is asked again however long the first census took.
            let pace = settling.get_or_insert_with(|| Pace::new(pane.deadline(SETTLING_TIME)));
            if is_unsettled && pace.pause() {
                continue;
            }
            if is_missing {
                return Err(pace.deadline.unless_cancelled(unseen(pane)));
            }
            return Ok(Self {
                pane,
                subject,
                was_dead: life.dead,
                tree: Tree::new(subject.daemon, first.map(|first| first.id), &census),
            });
        }
    }

    /// Looks again. Signals must follow a look at once, before a pid can pass to another process.
    pub fn refresh(&mut self) -> Result<()> {
        let unseen = self.tree.update(&take_census(self.pane, self.subject)?);
        // A census can miss a process that forks and exits, but a signal to its group cannot.
        let probe = |&id: &u32| (Recipient::Group(id), Signal::Continue);
        let deliveries = send(self.pane, &Vec::from_iter(unseen.iter().map(probe)))?;
        for (id, delivery) in unseen.into_iter().zip(deliveries) {
            if matches!(delivery, Delivery::Delivered) {
                self.tree.keep_group(id);
            }
        }
        Ok(())
    }

    /// Refuses to go on if the caller is one of `members`.
    pub fn refuse_caller<'e>(&self, members: impl IntoIterator<Item = &'e Entry>) -> Result<()> {
        if members.into_iter().any(|entry| entry.is_caller) {
            return Err(Error::Protected {
                target: format!("pane {}", self.pane),
                reason: "the caller is one of the processes that would be signalled",
            });
        }
        Ok(())
    }

    /// Whether the pane has been given another program since the first look.
    pub fn is_respawned(&self, now: &Ending) -> bool {
        now.pid.is_some_and(|pid| pid != self.subject.first)
    }
}

pub(super) fn send(pane: &Pane, batch: &[(Recipient, Signal)]) -> Result<Vec<Delivery>> {
    if batch.is_empty() {
        return Ok(Vec::new());
    }
    pane.limits().note_change();
    pane.daemon.host().signal_all(batch)
}

fn take_census(pane: &Pane, subject: Subject) -> Result<Census> {
    let deadline = pane.limits().step_of(CENSUS_TIME);
    if deadline.is_cancelled() {
        return Err(Error::Cancelled);
    }
    pane.daemon.host().census(subject, deadline)
}

/// Whether `first` is still a copy of the daemon, or is between two programs.
fn is_starting(first: &Entry, daemon: &Entry) -> bool {
    first.state != State::Zombie && (first.args.is_empty() || first.args == daemon.args)
}

fn unseen(pane: &Pane) -> Error {
    let reason = "tmux's processes cannot be seen from here, as from another container";
    Error::io(
        format!("find the processes of pane {pane}"),
        io::Error::new(io::ErrorKind::NotFound, reason),
    )
}
