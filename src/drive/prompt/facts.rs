//! Gathering what tmux and its host can tell of a pane's shell.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::text::{self, Text};
use crate::host::Front;
use crate::objects::pane::Pane;
use crate::record::declare::row;

row! {
    /// What tmux says of a pane's program and cursor.
    #[derive(Debug, Clone, Default, PartialEq)]
    pub(super) Report {
        command: Text = "pane_current_command",
        pid: Option<u32> = "pane_pid",
        tty: Option<PathBuf> = "pane_tty",
        dead: bool = "pane_dead",
        alternate: bool = "alternate_on",
        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        under_cursor: Text = "cursor_character",
        history: u32 = "history_size",
    }
}

/// A pane as tmux shows it at one instant.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct View {
    pub report: Report,
    pub screen: Vec<u8>,
}

/// All that one look finds out.
#[derive(Debug, Clone, Default)]
pub(super) struct Facts {
    pub view: View,
    pub front: Front,
}

impl Facts {
    pub fn gather(pane: &Pane, wait: Deadline) -> Result<Self> {
        let capture = pane.command("capture-pane").arg("-p");
        let rows = pane
            .daemon
            .call()
            .within(wait)
            .show::<Report>(&pane.target())
            .then(capture)
            .rows()?;
        let report: Report = rows.first()?;
        let (_, screen) = rows.bytes.split_once_str("|\n").unwrap_or_default();
        let front = pane.daemon.host().front(report.pid, report.tty.as_deref());
        Ok(Self {
            view: View {
                report,
                screen: screen.into(),
            },
            front,
        })
    }
}

impl View {
    /// The cursor's row, up to the cursor.
    pub fn line(&self) -> String {
        let row = text::lines(&self.screen)
            .nth(self.report.cursor_y as usize)
            .unwrap_or_default();
        // A capture drops the spaces at the end of a row.
        let padded = row.chars().chain(std::iter::repeat(' '));
        padded.take(self.report.cursor_x as usize).collect()
    }
}
