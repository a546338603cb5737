//! How a test breaks the steps of an operation.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::time::Duration;

/// It is asked before each step of the handles whose limits hold it.
pub(crate) trait Saboteur: Debug + Send + Sync + RefUnwindSafe {
    /// What goes wrong with a step that begins now, and that may take this long.
    fn before_step(&self, allowed: Duration) -> Option<Sabotage>;

    /// It is also told of each invocation, which by the default transport is a process.
    fn note_invocation(&self) {}
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sabotage {
    /// The system is short of descriptors, and the step is not taken.
    NoStart,
    /// The step is taken, and its answer is lost.
    NoAnswer,
    /// The step has used up all its time, and may yet take effect.
    Hang { takes_effect: bool },
}
