//! Waiting for a job to end, or to ask something.

use std::time::Duration;

use bstr::ByteSlice;

use super::job::Job;
use super::ledger::Change;
use super::transcript::{RunOutput, Transcript};
use crate::base::error::{Error, Result};
use crate::base::pace::Pacing;
use crate::command::Operate;
use crate::drive::talk::Question;
use crate::objects::pane::capture::trim_spaces;

/// How [`Job::wait_or_question`] ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The job has ended.
    Ended(RunOutput),
    /// The job is waiting for input.
    Asks(Question),
}

impl Job {
    /// Waits as [`wait`](Self::wait) does, but also returns when the job waits for input. Answer
    /// with [`submit`](crate::Pane::submit) or [`send_secret`](crate::Pane::send_secret), and wait
    /// again. A question is given at each wait until it has been answered.
    ///
    /// It goes by what the job is [reading](crate::Pane::reading), so printing a question mark
    /// proves nothing. The manual's page `limits.md` says what macOS cannot tell.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::drive::Outcome;
    ///
    /// let job = pane.start("stty -echo; printf 'PIN: '; read pin; stty echo; echo ${#pin} digits")?;
    /// let ran = loop {
    ///     match job.wait_or_question(patience)? {
    ///         Outcome::Asks(question) if question.line == "PIN:" => pane.send_secret("1234")?,
    ///         Outcome::Ended(ran) => break ran,
    ///         _ => job.interrupt()?,
    ///     }
    /// };
    /// assert_eq!(ran.output, "PIN: 4 digits\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait`](Self::wait).
    pub fn wait_or_question(&self, timeout: Duration) -> Result<Outcome> {
        self.operate_waiting(timeout, |job, _| {
            let asks = || job.question();
            job.follow_or(
                job.attend(),
                Change::End,
                Pacing::EAGER,
                Outcome::Ended,
                asks,
            )
        })
    }

    /// Looks once whether it asks something. It may turn out to have ended instead.
    pub(in crate::drive) fn question(&self) -> Result<Option<Outcome>> {
        let mut wait = self.memory().question.take().unwrap_or_default();
        let asked = wait.step(&self.pane);
        self.memory().question = Some(wait);
        let mut question = match asked {
            Ok(Some(question)) => question,
            Ok(None) => return Ok(None),
            // The job may have ended first, and its own error has its output.
            Err(Error::PaneDead { .. } | Error::NotFound { .. }) => {
                return Ok(self.try_wait()?.map(Outcome::Ended));
            }
            Err(error) => return Err(error),
        };
        // Whoever waits after the job's end is its shell.
        if let Some(ran) = self.try_wait()? {
            return Ok(Some(Outcome::Ended(ran)));
        }
        if !self.is_typed() && self.may_have_ended() {
            return Ok(None);
        }
        if question.line.is_empty() {
            let output = Transcript::glance(&self.pane, self.entry.id)?.so_far();
            let mut lines = output.as_bytes().lines().rev().map(trim_spaces);
            question.line = lines.find(|it| !it.is_empty()).unwrap_or_default().into();
        }
        Ok(Some(Outcome::Asks(question)))
    }
}
