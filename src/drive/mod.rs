//! Driving the program in a pane: typing at it, waiting for it, and running commands in its shell.

mod cursor;
mod details;
mod exit;
mod grid;
mod input;
mod prompt;
mod run;
mod run_shell;
pub(crate) mod stop;
mod wait;
pub(crate) mod wait_set;

pub use cursor::{NewOutput, OutputCursor};
pub use details::PaneDetails;
pub use exit::Exit;
pub use input::Input;
pub use run::{Job, Run, RunOutput};
pub use wait::{Found, Wait};
#[cfg(feature = "screen")]
pub(crate) use {
    grid::{after_the_row, missing_capture},
    input::Way,
    wait::Seen,
};
