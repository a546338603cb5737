//! Waiting until the programs in a window have been told of a new size.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::{Command, Daemon, Operate};
use crate::record::declare::row;

/// tmux resizes a pane's terminal at most once in 250 ms, and puts off a change that comes sooner.
const PUT_OFF: Duration = Duration::from_millis(270);

row! {
    /// A pane's terminal, its size as tmux has it, and its process.
    pub(crate) PaneTerminal {
        dead: bool = "pane_dead",
        #[cfg_attr(not(feature = "screen"), expect(dead_code, reason = "a recording reads it"))]
        pid: Option<u32> = "pane_pid",
        width: u32 = "pane_width",
        height: u32 = "pane_height",
        tty: Option<PathBuf> = "pane_tty",
    }
}

impl PaneTerminal {
    fn is_told(&self, daemon: &Daemon) -> bool {
        let has_size =
            |tty: &PathBuf| daemon.host().terminal_size(tty) == Some((self.width, self.height));
        self.dead || self.tty.as_ref().is_none_or(has_size)
    }
}

/// Waits until each terminal in the window of `target` has its pane's size.
///
/// A terminal may be out of our sight, or its program may have given it a size of its own. The wait
/// then lasts until tmux has had its turn.
pub(crate) fn wait_until_told(daemon: &Daemon, target: &str) -> Result<()> {
    let all_are_told = || {
        let list = Command::new("list-panes").args(["-t", target]);
        match daemon.call().list::<PaneTerminal>(list) {
            Err(error) if error.is_gone() => Ok(true),
            panes => panes.map(|panes| panes.iter().all(|pane| pane.is_told(daemon))),
        }
    };
    let mut pace = Pace::new(daemon.deadline(PUT_OFF));
    while !all_are_told()? {
        if pace.deadline.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if !pace.pause() {
            // A daemon that was held up has run its timers by the time of its second answer.
            return all_are_told().and_then(|_| all_are_told()).map(drop);
        }
    }
    Ok(())
}
