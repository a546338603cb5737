//! Gathering what tmux and its host can tell of a pane's shell.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::fingerprint::Fingerprint;
use super::row::CursorRow;
use super::shell::Family;
use crate::base::error::{Error, Result};
use crate::base::joining::Joining;
use crate::base::lock::lock;
use crate::base::text::{self, Text};
use crate::command::Operate;
use crate::command::format::{Format, plain, variable};
use crate::host::{Front, Host, Leader, Runner};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::tidy;
use crate::objects::spawn::held::IS_HELD;
use crate::record::declare::row;

/// The pane option that lists the prompts which did not look bare, and turned out to be.
/// A look reads it too, by this name.
const KNOWN_PROMPTS: &str = "@tmuxkit-prompts";
const KNOWN_PROMPTS_KEPT: usize = 32;

row! {
    /// What tmux says of a pane's program and cursor.
    #[derive(Debug, Clone, Default, PartialEq)]
    pub(in crate::drive) Report {
        command: Text = "pane_current_command",
        pid: Option<u32> = "pane_pid",
        tty: Option<PathBuf> = "pane_tty",
        dead: bool = "pane_dead",
        in_mode: bool = "pane_in_mode",
        held: bool = "?@tmuxkit-held,1,0",
        jobs: Text = "@tmuxkit-jobs",
        known_prompts: Text = "@tmuxkit-prompts",
        alternate: bool = "alternate_on",
        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        under_cursor: Text = "cursor_character",
        history: u32 = "history_size",
        width: u32 = "pane_width",
        height: u32 = "pane_height",
        own_widths: Text = "codepoint-widths",
        selector_widens: Option<bool> = "variation-selector-always-wide",
    }
}

/// A pane as tmux shows it at one instant.
#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::drive) struct View {
    pub report: Report,
    pub screen: Vec<u8>,
    pub(super) cursor_row: CursorRow,
}

/// All that one look finds out.
#[derive(Debug, Clone, Default)]
pub(in crate::drive) struct Facts {
    pub view: View,
    pub front: Front,
    /// Whether the same was in front, and in the same state, before the view was taken too.
    pub was_steady: bool,
    /// The kind of shell that leads the job in front, if a shell does.
    pub(super) family: Option<Family>,
    pub jobs: Jobs,
}

/// What the pane's jobs mean for its prompt. Whoever knows of jobs fills this in.
#[derive(Debug, Clone, Default)]
pub(in crate::drive) struct Jobs {
    /// The process in front is still inside a job's script.
    pub holds_the_front: bool,
    /// Some job has not been seen to end.
    pub is_one_running: bool,
    /// Some job's status has not been collected.
    pub is_one_uncollected: bool,
    /// A job's last marker is just above the cursor.
    pub has_one_just_ended: bool,
}

/// Gathers facts about one pane, again and again.
#[derive(Default)]
pub(in crate::drive) struct Observer {
    /// The last process in front and its program, since finding its family may cost reading a file.
    leader: (u32, Vec<u8>),
    family: Option<Family>,
    /// The last screen, for the error if the pane goes.
    screen: Option<Text>,
}

impl Observer {
    /// It is an error if the pane is dead, is held or is in a mode.
    pub fn gather(&mut self, pane: &Pane) -> Result<Facts> {
        let (host, tmux) = (pane.daemon.host(), pane.tmux());
        let view = |runner: Option<&dyn Runner>| {
            let call = pane.call().run_by(runner).show::<Report>(&pane.target());
            call.then(pane.command("capture-pane").arg("-p")).rows()
        };
        // A first look that can also examine the terminal beforehand may spare a second.
        let expected = lock(&tmux.terminals).get(&pane.id()).cloned();
        let may_join = host.is_cheap_to_ask() || tmux.uses_clients();
        let (rows, fronts) = match &expected {
            Some((first, tty)) if self.screen.is_none() && may_join => {
                host.fronts_around(*first, tty, view)
            }
            _ => (view(None), None),
        };
        let rows = match (rows, self.screen.take()) {
            (Err(Error::NotFound { .. }), Some(screen)) => return Err(pane.dead(screen)),
            (rows, _) => rows?,
        };
        let report: Report = rows.first()?;
        let (_, screen) = rows.bytes.split_once_str("|\n").unwrap_or_default();
        let found = report.pid.zip(report.tty.clone());
        let (was_steady, front) = match (fronts.filter(|_| found == expected), found) {
            _ if report.dead => return Err(pane.dead(tidy(screen).into())),
            _ if report.in_mode => return Err(pane.busy_in_mode()),
            _ if report.held => return Err(pane.busy(IS_HELD)),
            (Some([before, after]), _) => (before == after, after),
            (None, Some((first, tty))) => {
                let front = host.front(first, &tty)?;
                pane.expect_terminal(first, tty);
                (false, front)
            }
            (None, None) => (false, Front::default()),
        };
        self.screen = Some(tidy(screen).into());
        let leader = front.leader.as_ref();
        Ok(Facts {
            family: leader.map_or(Ok(None), |leader| self.family(host, leader))?,
            view: View::measured(pane, report, screen)?,
            front,
            was_steady,
            jobs: Jobs::default(),
        })
    }

    fn family(&mut self, host: &Host, leader: &Leader) -> Result<Option<Family>> {
        let process = (leader.pid, leader.program.clone());
        if self.leader != process {
            self.family = Family::of(host, &leader.program, leader.file.as_deref())?;
            self.leader = process;
        }
        Ok(self.family)
    }
}

impl Facts {
    /// Whether the job in front is a shell, and has no other process.
    #[cfg(feature = "screen")]
    pub fn has_a_shell_alone_in_front(&self) -> bool {
        self.family.is_some() && self.front.leader.as_ref().is_some_and(|it| !it.accompanied)
    }
}

impl Pane {
    /// Notes where the next look is likely to find the pane's terminal.
    fn expect_terminal(&self, first: u32, tty: PathBuf) {
        const MOST: usize = 1024;
        let mut terminals = lock(&self.tmux().terminals);
        if terminals.insert(self.id(), (first, tty)).is_none() && terminals.len() > MOST {
            terminals.pop_first();
        }
    }

    /// Cuts a captured `row` at the column `cursor`, by the daemon's widths. The last two are its
    /// options `codepoint-widths` and `variation-selector-always-wide`.
    pub(in crate::drive) fn cut_at_cursor(
        &self,
        row: &[u8],
        cursor: u32,
        own_widths: &Text,
        selector_widens: Option<bool>,
    ) -> Result<CursorRow> {
        let row = row.to_str_lossy();
        let widths = self.daemon.widths(&row, own_widths)?;
        let joining = Joining::of(self.daemon.version()?, selector_widens);
        Ok(CursorRow::cut(&row, cursor, joining, |it| widths.of(it)))
    }
}

impl View {
    fn measured(pane: &Pane, report: Report, screen: &[u8]) -> Result<Self> {
        let row = text::lines(screen).nth(report.cursor_y as usize);
        Ok(Self {
            cursor_row: pane.cut_at_cursor(
                row.unwrap_or_default(),
                report.cursor_x,
                &report.own_widths,
                report.selector_widens,
            )?,
            screen: screen.into(),
            report,
        })
    }

    /// The pane's first process.
    pub fn first(&self) -> u32 {
        self.report.pid.unwrap_or_default()
    }

    /// The cursor's row, up to the cursor.
    pub fn line(&self) -> &str {
        &self.cursor_row.before
    }

    /// The same as it was printed. A space that a capture adds would pass for the end of a prompt.
    pub(super) fn printed_line(&self) -> &str {
        &self.cursor_row.printed
    }

    pub fn rows_above_cursor(&self) -> impl Iterator<Item = &[u8]> {
        text::lines(&self.screen).take(self.report.cursor_y as usize)
    }

    pub(super) fn rows_below_cursor(&self) -> impl Iterator<Item = &[u8]> {
        text::lines(&self.screen).skip(self.report.cursor_y as usize + 1)
    }

    /// Holds if the cursor is no longer where it was, or has come back with text after it.
    pub fn is_outdated(&self) -> Format {
        let report = &self.report;
        let (history, row, column) = (report.history, report.cursor_y, report.cursor_x);
        let place = variable("history_size")
            .followed_by(":")
            .followed_by(variable("cursor_y"))
            .followed_by(":")
            .followed_by(variable("cursor_x"));
        let has_moved = place.differs_from(plain(format_args!("{history}:{row}:{column}")));
        if report.under_cursor != " " {
            return has_moved;
        }
        has_moved.or(variable("cursor_character").differs_from(" "))
    }

    /// The prompts that have turned out to be bare, with the newest first.
    fn known_prompts(&self) -> impl Iterator<Item = Fingerprint> {
        let words = self.report.known_prompts.to_str().unwrap_or_default();
        words.split(' ').filter_map(Fingerprint::parse)
    }

    pub(super) fn knows(&self, prompt: Fingerprint) -> bool {
        self.known_prompts().any(|known| known == prompt)
    }

    /// Adds the cursor's line to those, so that it need not be tried again.
    pub fn remember_as_bare(&self, pane: &Pane) -> Result<()> {
        let known = std::iter::once(Fingerprint::of(self.line())).chain(self.known_prompts());
        let known = Vec::from_iter(known.take(KNOWN_PROMPTS_KEPT).map(|it| it.to_string()));
        let set = pane.command("set-option").args(["-p", KNOWN_PROMPTS]);
        pane.daemon.run(set.arg(known.join(" ")))
    }
}
