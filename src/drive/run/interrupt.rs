//! Pressing Ctrl-C for a job, and for no other.

use std::path::Path;
use std::time::Duration;

use super::job::Job;
use super::ledger::Ledger;
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::command::Operate;

/// How long a program is given to come to the front before Ctrl-C is pressed. A shell can lose the
/// signal while it is starting one.
const STARTING_A_PROGRAM: Duration = Duration::from_millis(200);

impl Job {
    /// Presses Ctrl-C, unless the job has ended. It never reaches a later job. A program may take
    /// its time to end, or ignore the signal.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let job = pane.start("sleep 100")?;
    /// job.interrupt()?;
    /// assert_eq!(job.wait(patience)?.status, 130);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait) and [`Pane::send_text`](crate::Pane::send_text).
    /// [`PaneBusy`](crate::Error::PaneBusy) if the job is a shell, and a later job is running in
    /// that.
    pub fn interrupt(&self) -> Result<()> {
        drop(self.pane.harmful()?);
        self.operate(|job| job.press_ctrl_c().map_err(|error| job.closed(error)))
    }

    fn press_ctrl_c(&self) -> Result<()> {
        self.let_it_start()?;
        loop {
            let ledger = Ledger::read(&self.pane)?;
            if self.try_wait()?.is_some() {
                return Ok(());
            }
            let own_and_later = ledger
                .entries
                .iter()
                .skip_while(|it| it.id != self.entry.id);
            if own_and_later.skip(1).any(|entry| entry.live().is_some()) {
                return Err(self.pane.busy("a later job is running inside this one"));
            }
            if ledger.press_ctrl_c(&self.pane)? {
                return Ok(());
            }
        }
    }

    /// If the job has only just begun, waits a moment for a program to be in front.
    fn let_it_start(&self) -> Result<()> {
        let (Some(live), host) = (self.entry.live(), self.pane.daemon.host()) else {
            return Ok(());
        };
        let progress = host.progress(&live.stage)?;
        let left = self.deadline(STARTING_A_PROGRAM.saturating_sub(progress.age));
        if self.is_typed() {
            left.sleep();
        } else if progress.step.is_in_use() && !left.passed() {
            let tty = self.pane.format("#{pane_tty}")?;
            let leader = || host.front(live.first, Path::new(&tty)).ok()?.leader;
            Pace::new(left).until(|| leader().is_some_and(|it| it.pid != live.front && !it.forked));
        }
        Ok(())
    }
}
