//! Starting a job: looking at the pane, and doing what the caller's [`Turn`] decides.
//!
//! Both routes take the same three steps at the shell:
//!
//! | step | staged | typed |
//! |---|---|---|
//! | prepare it | Ctrl-C, if text seems to be typed | a probe, which only a POSIX shell answers |
//! | type a line, and list the job | the line sources a script | the line is the command |
//! | see the job begin | hand the command over | wait for the first marker |

use std::mem;
use std::path::Path;
use std::time::Duration;

use super::handover::{Handover, unless_gone};
use super::job::Job;
use super::ledger::{Change, Entry, Interest, Ledger, Route};
use super::look::Look;
use super::marker::Markers;
use super::turn::{Action, Turn};
use super::{script, typed};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::random::random;
use crate::command::Operate;
use crate::drive::prompt::{Dialect, Observer, Prompt, STARTING};
use crate::host::{Attendance, Stage};
use crate::objects::pane::Pane;

/// The longest pause between two looks at the caller ahead.
const QUEUE_PAUSE: Duration = Duration::from_millis(25);
/// How long tmux is given to take away the entry of a caller that has failed.
const LEAVING: Duration = Duration::from_secs(2);

/// A job that has started, and its caller's hold on the turn.
pub(super) type Started = (Job, Option<Attendance>);

/// One caller's try at starting a job. Unless that starts, the drop takes its entry away.
pub(super) struct Caller<'a> {
    pane: &'a Pane,
    deadline: Deadline<'a>,
    turn: Turn,
    /// It is made once the pane has been seen.
    stage: Option<Stage>,
    /// Whether the ledger may hold this caller's entry.
    entered: bool,
    /// What the probe has shown of the shell.
    probed: Dialect,
}

impl<'a> Caller<'a> {
    pub fn new(pane: &'a Pane, route: Route, interest: Interest, deadline: Deadline<'a>) -> Self {
        let is_slow = !pane.daemon.host().is_cheap_to_ask();
        Self {
            pane,
            deadline,
            turn: Turn::new(random(), route, interest, is_slow),
            stage: None,
            entered: false,
            probed: Dialect::Posix,
        }
    }

    /// Returns once the shell has begun on `command`.
    pub fn start(mut self, command: &[u8]) -> Result<Started> {
        self.take_turn(command).map_err(|error| match error {
            Error::Io { .. } => unless_gone(self.pane, self.deadline, error),
            error => error,
        })
    }

    fn take_turn(&mut self, command: &[u8]) -> Result<Started> {
        let (mut observer, mut pace) = (Observer::default(), Pace::new(self.deadline));
        loop {
            let look = Look::take(self.pane, &mut observer, Some(self.turn.id))?;
            match self.turn.next(&look, self.pane.clock().now()) {
                Action::LookAgain => continue,
                Action::Pause(_) if pace.pause() => continue,
                Action::Pause(reason) | Action::GiveUp(reason) => return Err(self.busy(&reason)),
                Action::Queue(ahead) => self.queue(look, &ahead)?,
                Action::Collect(entry) => match Job::of(self.pane, &entry).try_wait() {
                    // If it is the pane that has gone, the next look finds that out.
                    Ok(_) | Err(Error::NotFound { .. } | Error::PaneDead { .. }) => {}
                    Err(error) => return Err(error),
                },
                Action::Prepare(prompt) => self.prepare(&look, prompt)?,
                Action::Start(prompt, is_bare) => {
                    if is_bare {
                        look.facts.view.remember_as_bare(self.pane)?;
                    }
                    if let Some(entry) = self.type_the_line(&look, &prompt, command)? {
                        return self.see_it_begin(&look, &prompt, &entry, command);
                    }
                }
            }
            if self.deadline.passed() {
                return Err(self.busy("it did not come free for the command in time"));
            }
            // Something has just happened in the pane, so the pauses start short again.
            pace = Pace::new(self.deadline.at_most(Duration::MAX));
        }
    }

    fn queue(&mut self, look: Look, ahead: &Path) -> Result<()> {
        let queued = self.queued(&look)?;
        self.entered = true;
        look.ledger.update(self.pane, &queued)?;
        // A caller's stage is let go when it has finished, and also when it is killed.
        let has_left = || !self.pane.daemon.host().is_attended(ahead);
        match Pace::new(self.deadline)
            .at_most(QUEUE_PAUSE)
            .until(has_left)
        {
            true => Ok(()),
            false => Err(self.busy("another caller's job is using it")),
        }
    }

    fn prepare(&mut self, look: &Look, prompt: Prompt) -> Result<()> {
        let markers = Markers { id: self.turn.id };
        let keys = match self.turn.route {
            Route::Staged => "\x03".into(),
            Route::Typed => typed::probe(markers, &prompt),
        };
        let queued = self.queued(look)?;
        if self.type_at(look, &keys, &queued)? {
            self.turn.has_prepared(prompt);
            if self.turn.route == Route::Typed {
                self.probed = typed::wait_for_answer(self.pane, markers)?;
            }
        }
        Ok(())
    }

    /// Lists the job in the same invocation. `None` if the pane has moved on, and nothing was done.
    fn type_the_line(
        &mut self,
        look: &Look,
        prompt: &Prompt,
        command: &[u8],
    ) -> Result<Option<Entry>> {
        let (host, markers) = (self.pane.daemon.host(), Markers { id: self.turn.id });
        let stage = stage(&mut self.stage, self.pane, look)?;
        let line = match self.turn.route {
            Route::Staged => {
                if prompt.dialect == Dialect::Fish {
                    host.require_tool("cat")?;
                }
                stage.fill(&script::text(prompt.dialect, stage.path(), markers)?)?;
                script::starting_line(prompt.dialect, stage.path())?
            }
            Route::Typed => typed::command_line(self.probed, markers, command),
        };
        let entry = self.turn.job(look, stage.path());
        let done = self.turn.done_with(look).map(|entry| entry.id).collect();
        if !self.type_at(look, &line, &Change::Start(entry.clone(), done))? {
            return Ok(None);
        }
        let done = self.turn.done_with(look).filter_map(Entry::stage);
        done.for_each(|stage| host.clear_stage(stage));
        Ok(Some(entry))
    }

    fn see_it_begin(
        &mut self,
        look: &Look,
        prompt: &Prompt,
        entry: &Entry,
        command: &[u8],
    ) -> Result<Started> {
        let job = Job::of(self.pane, entry);
        if self.turn.route == Route::Staged {
            let handover = Handover {
                pane: self.pane,
                stage: stage(&mut self.stage, self.pane, look)?,
                prompt,
                deadline: self.deadline.at_most(STARTING),
            };
            job.note(handover.make(entry, &prompt.dialect.handed(command))?);
        }
        // From here on the command cannot be called off. Its entry and its stage stay for whoever
        // collects its status.
        self.entered = false;
        let attendance = self.stage.take().map(Stage::keep);
        if self.turn.route == Route::Typed {
            typed::wait_for_start(self.pane, entry.id).map_err(|error| job.closed(error))?;
        }
        job.saw_it_unfinished();
        Ok((job, attendance))
    }

    fn queued(&mut self, look: &Look) -> Result<Change> {
        let stage = stage(&mut self.stage, self.pane, look)?;
        stage.show()?;
        Ok(self.turn.queued(stage.path()))
    }

    fn type_at(&mut self, look: &Look, keys: &str, change: &Change) -> Result<bool> {
        let before = mem::replace(&mut self.entered, true);
        let typed = look.ledger.type_at(self.pane, &look.facts, keys, change)?;
        self.entered = typed || before;
        Ok(typed)
    }

    fn busy(&self, reason: &str) -> Error {
        self.deadline.unless_cancelled(self.pane.busy(reason))
    }
}

/// The caller's stage, which is made if it has none yet.
fn stage<'s>(own: &'s mut Option<Stage>, pane: &Pane, look: &Look) -> Result<&'s Stage> {
    let make = || pane.daemon.host().stage(look.facts.view.first());
    let stage = own.take().map_or_else(make, Ok)?;
    Ok(own.insert(stage))
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        // This calls the command off.
        self.stage = None;
        if self.entered {
            let limits = self.pane.limits().tidying();
            let pane = self
                .pane
                .under(limits.with_timeout(limits.timeout.min(LEAVING)));
            // If this fails, the next caller finds the stage gone and drops the entry.
            let leave = |ledger: Ledger| ledger.update(&pane, &Change::Remove(self.turn.id));
            let _ = Ledger::read(&pane).and_then(leave);
        }
    }
}
