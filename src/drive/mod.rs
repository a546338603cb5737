//! Driving the program in a pane: typing at it, waiting for it, and running commands in its shell.
//!
//! The calls are methods of [`Pane`](crate::Pane), and this module has what they take and give.
//! [`Run`] and [`Job`] are for a command in the pane's shell. [`Input`] and [`Wait`] are for any
//! other program, and a [`Repl`] takes turns with one that has a prompt. A [`WaitSet`] waits on
//! many panes at once.
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! # let patience = std::time::Duration::from_secs(30);
//! use tmuxkit::drive::Key;
//!
//! let job = work.pane.start("echo ready $((1 + 1)); read name; echo hello $name")?;
//! work.pane.wait_for_text("ready 2", patience)?;
//! work.pane.send_text("you")?;
//! work.pane.send_keys([Key::Enter])?;
//! assert!(job.wait(patience)?.output.ends_with("hello you\n"));
//! # Ok::<(), tmuxkit::Error>(())
//! ```

mod cursor;
mod details;
mod exit;
mod grid;
mod input;
mod prompt;
mod run;
mod run_shell;
pub(crate) mod stop;
mod talk;
mod wait;
pub(crate) mod wait_set;

pub use crate::base::key::{Chord, Key};
pub use crate::host::Signal;
pub use crate::objects::pane::{Capture, Chooser, CopyAction};
pub use cursor::{NewOutput, OutputCursor};
pub use details::PaneDetails;
pub use exit::Exit;
pub use input::Input;
pub(crate) use run::{Cutter, EndInLog};
pub use run::{Job, Outcome, Run, RunOutput};
pub use stop::Process;
pub use talk::{Question, Reading, Repl};
pub use wait::{Found, Wait};
pub use wait_set::{Done, WaitSet};
#[cfg(feature = "screen")]
pub(crate) use {
    grid::{after_the_row, missing_capture},
    input::{Way, after_some_input},
    wait::Seen,
};
