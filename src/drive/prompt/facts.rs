//! Gathering what tmux and its host can tell of a pane's shell.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::shell::Family;
use crate::base::error::Result;
use crate::base::text::{self, Text};
use crate::drive::run::ledger::Ledger;
use crate::host::{Front, Host, Leader, Stage};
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
        in_mode: bool = "pane_in_mode",
        held: bool = "?@tmuxkit-held,1,0",
        ledger: Text = "@tmuxkit-jobs",
        known_prompts: Text = "@tmuxkit-prompts",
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
    /// The kind of shell that leads the job in front, if a shell does.
    pub family: Option<Family>,
    /// Whether that leader is still inside a run.
    pub in_a_run: bool,
    pub ledger: Ledger,
    /// Whether some job of the pane has not been seen to end.
    pub has_running_job: bool,
}

/// Tells which shell a process is. It remembers its last answer, since that may cost reading a
/// file.
#[derive(Default)]
pub(super) struct Recognizer {
    pid: u32,
    program: Vec<u8>,
    family: Option<Family>,
}

impl Recognizer {
    fn family(&mut self, host: &Host, leader: &Leader) -> Result<Option<Family>> {
        if self.pid != leader.pid || self.program != leader.program {
            let named = Family::named(&leader.program);
            self.family = match (named, &leader.file) {
                // Any shell may be installed as `sh`.
                (Some(Family::Sh) | None, Some(file)) => {
                    let marks = Family::MARKS.map(|(mark, _)| mark);
                    let found = host.mark_in_program(file, &marks)?;
                    let found = found.and_then(|found| Family::MARKS.get(found));
                    found.map(|(_, family)| *family).or(named)
                }
                _ => named,
            };
            self.pid = leader.pid;
            self.program.clone_from(&leader.program);
        }
        Ok(self.family)
    }
}

/// Whether `leader` has begun a run's script and not left it.
fn is_in_a_run(host: &Host, leader: &Leader, ledger: &Ledger) -> Result<bool> {
    match &leader.files {
        Some(files) => Ok(files.iter().any(|file| Stage::is_held_file(file))),
        None => ledger.has_running_job(host, Some(leader.pid)),
    }
}

impl Facts {
    pub fn gather(pane: &Pane, recognizer: &mut Recognizer) -> Result<Self> {
        let capture = pane.command("capture-pane").arg("-p");
        let rows = pane
            .daemon
            .call()
            .show::<Report>(&pane.target())
            .then(capture)
            .rows()?;
        let report: Report = rows.first()?;
        let (_, screen) = rows.bytes.split_once_str("|\n").unwrap_or_default();
        let host = pane.daemon.host();
        let front = match (report.pid, &report.tty) {
            (Some(first), Some(tty)) if !report.dead => host.front(first, tty)?,
            _ => Front::default(),
        };
        let leader = front.leader.as_ref();
        let ledger = Ledger::parse(&report.ledger);
        Ok(Self {
            family: leader.map_or(Ok(None), |leader| recognizer.family(host, leader))?,
            in_a_run: leader.map_or(Ok(false), |leader| is_in_a_run(host, leader, &ledger))?,
            has_running_job: ledger.has_running_job(host, None)?,
            ledger,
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
        // A capture drops the spaces at the end of a row.
        let row = self.row(self.report.cursor_y).chars();
        let padded = row.chain(std::iter::repeat(' '));
        padded.take(self.report.cursor_x as usize).collect()
    }

    /// Whether text stands at the cursor or just after it. A prompt on the right is further off.
    pub fn has_text_after_cursor(&self) -> bool {
        const NEAR: usize = 3;
        let row = self.row(self.report.cursor_y).chars();
        let mut near = row.skip(self.report.cursor_x as usize).take(NEAR);
        !self.report.under_cursor.trim().is_empty() || near.any(|letter| letter != ' ')
    }

    pub fn row_above_cursor(&self) -> &[u8] {
        let above = self.report.cursor_y.checked_sub(1);
        above.map_or(&[], |above| self.row(above))
    }

    fn row(&self, number: u32) -> &[u8] {
        text::lines(&self.screen)
            .nth(number as usize)
            .unwrap_or_default()
    }
}
