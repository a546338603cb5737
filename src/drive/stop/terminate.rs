//! Ending all of a pane's processes.

use std::time::Duration;

use super::survey::Survey;
use super::{ask, force, keep};
use crate::base::error::{Error, Result};
use crate::command::Operate;
use crate::drive::Exit;
use crate::objects::pane::Pane;
use crate::objects::spawn::held;

/// How long tmux gets to learn the status of a process that has ended.
const REPORTING_TIME: Duration = Duration::from_secs(10);
/// How often to check meanwhile that the pane has not been given another program.
const RESPAWN_CHECK: Duration = Duration::from_millis(100);

impl Pane {
    /// Ends all of the pane's [`processes`](Self::processes), and returns how its program ended. On
    /// `Ok` all have gone.
    ///
    /// Each gets `SIGTERM`, and interactive shells get `SIGHUP` once the others have ended.
    /// Whatever is left after `grace` is killed. The pane then closes or remains, as its options
    /// say. A [`held`](crate::Split::held) program never starts, and a dead pane loses what its
    /// program left behind. The manual's page on stopping says what can escape.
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
        let mut survey = Survey::of(self, &self.harmful()?)?;
        survey.refuse_caller(&survey.tree.living)?;

        let ended = end(&mut survey, grace);
        let restored = keep::restore(&self.tidying());
        let exit = ended?;
        match restored {
            Err(error) if !error.is_gone() => Err(error),
            _ => Ok(exit),
        }
    }
}

fn end(survey: &mut Survey<'_>, grace: Duration) -> Result<Exit> {
    match prepare(survey) {
        // A pane that has just closed can still have left processes behind.
        Err(Error::NotFound { .. }) => {}
        prepared => prepared?,
    }
    ask::ask_and_wait(survey, grace)?;
    force::kill_all(survey)?;
    match exit(survey) {
        Err(error) if error.is_gone() => Ok(Exit::Unknown),
        exit => exit,
    }
}

fn prepare(survey: &Survey<'_>) -> Result<()> {
    let pane = survey.pane;
    let call = pane.daemon.call().require(&pane.target());
    call.then(held::abandon(pane)?).run()?;
    if survey.is_respawned()? {
        return Err(pane.busy("it was given another program just now; call `terminate` again"));
    }
    // A pane that was dead already stays, whatever its options say by now.
    if !survey.was_dead || survey.tree.first().is_some() {
        keep::keep(pane)?;
    }
    Ok(())
}

/// How the first process ended. That is lost if the pane is respawned, as by a `pane-died` hook.
fn exit(survey: &Survey<'_>) -> Result<Exit> {
    if survey.subject.first == 0 && !survey.was_dead {
        return Ok(Exit::Unknown);
    }
    let deadline = survey.pane.daemon.deadline(REPORTING_TIME);
    loop {
        let exit = survey.pane.wait_for_exit(RESPAWN_CHECK);
        if survey.is_respawned()? {
            return Ok(Exit::Unknown);
        }
        match exit {
            Err(Error::WaitTimedOut { what, screen, .. }) if deadline.passed() => {
                return Err(deadline.missed(what, screen));
            }
            Err(Error::WaitTimedOut { .. }) => {}
            exit => return exit,
        }
    }
}
