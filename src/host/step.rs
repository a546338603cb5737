//! The gate that every exchange with a program, a socket or a remote shell passes.

use std::time::Duration;

use super::Fault;
use crate::base::deadline::Deadline;

/// How long one run of `ps` or `stty`, or one search for a daemon, may take.
pub(super) const PROBE_TIME: Duration = Duration::from_secs(5);

/// Takes a step, unless its time is up. Nothing is sent whose answer could not be waited for.
pub(crate) fn step<T>(
    deadline: Deadline,
    take: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, Fault> {
    if deadline.passed() {
        return Err(Fault::Timeout);
    }
    #[cfg(test)]
    if let Some(saboteur) = &deadline.limits().saboteur {
        use crate::base::error::Error;
        use crate::base::sabotage::Sabotage;

        return match saboteur.before_step(deadline.remaining()) {
            None => take(),
            Some(Sabotage::NoStart) => Err(Error::unsent("start", rustix::io::Errno::MFILE).into()),
            Some(Sabotage::NoAnswer) => take().and(Err(Fault::Lost)),
            Some(Sabotage::Hang { takes_effect }) => {
                takes_effect.then(take);
                Err(Fault::Timeout)
            }
        };
    }
    take()
}

/// The waits for one answer, by a deadline that forgives the time in which this process was
/// stopped.
///
/// A process that wakes long after its deadline has not been listening, and the answer may be there
/// or be waiting for a word from it. So it then gets a short while more, and only once.
pub(crate) struct Overtime<'a> {
    pub deadline: Deadline<'a>,
    /// When the deadline falls, and when the extra time ends. Both are counted from its start.
    due: Duration,
    end: Option<Duration>,
}

impl<'a> Overtime<'a> {
    /// A process that wakes this late was not running.
    const LATE: Duration = Duration::from_millis(50);
    const EXTRA: Duration = Duration::from_millis(500);

    pub fn after(deadline: Deadline<'a>) -> Self {
        let due = deadline.elapsed().saturating_add(deadline.remaining());
        Self {
            deadline,
            due,
            end: None,
        }
    }

    /// Calls `wait` with the deadline, and again with what is left of any extra time.
    pub fn wait<T>(
        &mut self,
        mut wait: impl FnMut(Deadline) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let waited = wait(self.deadline);
        let now = self.deadline.elapsed();
        let was_stopped = now.saturating_sub(self.due) > Self::LATE;
        if !was_stopped || !matches!(waited, Err(Fault::Timeout)) || self.deadline.is_cancelled() {
            return waited;
        }
        let end = self.end.get_or_insert(now + Self::EXTRA);
        wait((self.deadline.limits().detached()).step_of(end.saturating_sub(now)))
    }
}
