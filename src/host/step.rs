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
    /// When the extra time ends, counted from the deadline's start.
    end: Option<Duration>,
}

impl<'a> Overtime<'a> {
    /// A process that wakes this late was not running.
    const LATE: Duration = Duration::from_millis(50);
    const EXTRA: Duration = Duration::from_millis(500);

    pub fn after(deadline: Deadline<'a>) -> Self {
        Self {
            deadline,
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
        let was_stopped = self.deadline.overdue() > Self::LATE;
        if !was_stopped || !matches!(waited, Err(Fault::Timeout)) || self.deadline.is_cancelled() {
            return waited;
        }
        let end = self.end.get_or_insert(now + Self::EXTRA);
        wait((self.deadline.limits().detached()).step_of(end.saturating_sub(now)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::operation::Limits;

    #[test]
    fn a_process_that_was_stopped_before_it_began_to_wait_still_listens() {
        let limits = Limits::new(Duration::ZERO);
        let deadline = limits.step();
        limits.step_of(2 * Overtime::LATE).sleep();
        let mut waits = 0;
        let waited = Overtime::after(deadline).wait(|_| {
            waits += 1;
            Err::<(), _>(Fault::Timeout)
        });
        assert!(matches!(waited, Err(Fault::Timeout)));
        assert_eq!(waits, 2);
    }
}
