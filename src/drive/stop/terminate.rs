//! Ending all of a pane's processes.

use std::time::Duration;

use super::tracker::Tracker;
use super::{ask, force, keep};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::drive::exit::{Ending, Exit, ExitWait};
use crate::objects::pane::Pane;
use crate::objects::spawn::held;

/// How long tmux gets to learn the status of a process that has ended.
const REPORTING_TIME: Duration = Duration::from_secs(10);

impl Pane {
    /// Ends all of the pane's [`processes`](Self::processes), and returns how its program ended. On
    /// `Ok` all have gone.
    ///
    /// Each gets `SIGTERM`, and interactive shells get `SIGHUP` once the others have ended.
    /// Whatever is left after `grace` is killed. The call has that and the server's timeout. The
    /// pane then closes or remains, as its options say. A [`held`](crate::Split::held) program
    /// never starts, and a dead pane loses what its program left behind. The manual's page
    /// `limits.md` says what can escape.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Exit, NewSession};
    ///
    /// let program = "trap 'exit 3' TERM; echo ready; while :; do sleep 0.1; done";
    /// let pane = server.new_session(NewSession::new().shell(program))?.pane;
    /// pane.wait_for_text("ready", patience)?;
    /// assert_eq!(pane.terminate(patience)?, Exit::Code(3));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and:
    /// - [`Protected`](Error::Protected), before any signal, if the pane is protected or the caller
    ///   is one of its processes;
    /// - [`PaneBusy`](Error::PaneBusy), before any signal, if it is respawned as the call begins;
    /// - [`Io`](Error::Io) if processes cannot be listed, or if one may not be signalled;
    /// - [`WaitTimedOut`](Error::WaitTimedOut) if one is still there ten seconds after `SIGKILL`.
    ///
    /// After an error some processes may have ended, but none is left suspended.
    pub fn terminate(&self, grace: Duration) -> Result<Exit> {
        self.operate_longer(grace, |pane| {
            let mut tracker = Tracker::of(pane, &pane.harmful()?)?;
            tracker.refuse_caller(&tracker.tree.living)?;

            let ended = end(&mut tracker, grace);
            match keep::restore(&pane.tidying()) {
                Err(error) if !error.is_gone() => ended.and(Err(error)),
                _ => ended,
            }
        })
    }
}

fn end(tracker: &mut Tracker<'_>, grace: Duration) -> Result<Exit> {
    match prepare(tracker) {
        // A pane that has just closed can still have left processes behind.
        Err(Error::NotFound { .. }) => {}
        prepared => prepared?,
    }
    ask::ask_and_wait(tracker, grace)?;
    force::kill_all(tracker)?;
    match exit(tracker) {
        Err(error) if error.is_gone() => Ok(Exit::Unknown),
        exit => exit,
    }
}

fn prepare(tracker: &Tracker<'_>) -> Result<()> {
    let pane = tracker.pane;
    let call = pane.call().require(&pane.target());
    call.then(held::abandon(pane)?).run()?;
    if tracker.is_respawned(&pane.read()?) {
        return Err(pane.busy("it was given another program just now; call `terminate` again"));
    }
    // A pane that was dead already stays, whatever its options say by now.
    if !tracker.was_dead || tracker.tree.first().is_some() {
        keep::keep(pane)?;
    }
    Ok(())
}

/// How the first process ended. That is lost if the pane is respawned, as by a `pane-died` hook.
fn exit(tracker: &Tracker<'_>) -> Result<Exit> {
    if tracker.subject.first == 0 && !tracker.was_dead {
        return Ok(Exit::Unknown);
    }
    let (pane, mut wait) = (tracker.pane, ExitWait::default());
    let mut pace = Pace::new(pane.deadline(REPORTING_TIME));
    loop {
        let ending: Ending = pane.read()?;
        if tracker.is_respawned(&ending) {
            return Ok(Exit::Unknown);
        }
        if let Some(exit) = wait.step(pane, Some(ending))? {
            return Ok(exit);
        }
        if !pace.pause() {
            return Err(pane.timed_out("the program to end", pace.deadline));
        }
    }
}
