//! The gate that every exchange with a program, a socket or a remote shell passes.

use super::Fault;
use crate::base::deadline::Deadline;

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
