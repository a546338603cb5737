//! Finding out who waits for a pane's input, and what its cursor stands after.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::base::error::Result;
use crate::base::text::Text;
use crate::drive::grid::{Grid, SCREEN_ONLY};
use crate::drive::prompt::CursorRow;
use crate::host::{Readers, unless_too_slow};
use crate::objects::pane::Pane;
use crate::record::declare::row;

row! {
    /// What tmux says of a pane's terminal.
    #[derive(Debug, Clone, Default)]
    pub(super) Tty {
        first: Option<u32> = "pane_pid",
        path: Option<PathBuf> = "pane_tty",
        dead: bool = "pane_dead",
        /// Whether the program has asked for pastes to be marked. tmux tells from 3.7.
        marks_pastes: Option<bool> = "bracket_paste_flag",
        shows_cursor: bool = "cursor_flag",
        own_widths: Text = "codepoint-widths",
        selector_widens: Option<bool> = "variation-selector-always-wide",
    }
}

/// Who waits for a pane's input.
///
/// tmux answers first. It writes a pane's input only between two commands, so it has by then
/// written what was sent before, as far as the terminal takes that.
#[derive(Debug, Clone, Default)]
pub(super) struct Probe {
    pub tty: Tty,
    pub readers: Readers,
}

/// What a pane shows. It is from just before its [`Probe`], and may lack the newest output.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Shown {
    pub screen: Vec<u8>,
    /// The cursor's line up to the cursor, with the rows above that have wrapped into it.
    pub line: String,
    /// Whether a character other than a space is under the cursor.
    pub is_before_text: bool,
    pub history: u32,
    pub is_alternate: bool,
    pub hides_cursor: bool,
}

impl Tty {
    /// Its first process and its path, unless it has none.
    pub fn place(&self) -> Option<(u32, &Path)> {
        self.first.zip(self.path.as_deref())
    }

    /// Asks `pane`'s machine alone.
    pub fn readers(&self, pane: &Pane) -> Result<Readers> {
        let examine = |(first, path)| pane.daemon.host().readers(first, path);
        self.place().map_or(Ok(Readers::default()), examine)
    }
}

impl Probe {
    /// A machine that is too slow to answer has told nothing, and the next probe may do better.
    fn of(pane: &Pane, tty: Tty) -> Result<Self> {
        let readers = unless_too_slow(tty.readers(pane))?;
        Ok(Self { tty, readers })
    }
}

impl Pane {
    /// It is an error if the pane is dead.
    pub(super) fn tty(&self) -> Result<Tty> {
        match self.read()? {
            Tty { dead: true, .. } => Err(self.dead(Text::default())),
            tty => Ok(tty),
        }
    }

    pub(super) fn probe(&self) -> Result<Probe> {
        Probe::of(self, self.tty()?)
    }

    pub(super) fn probe_with_screen(&self) -> Result<(Probe, Shown)> {
        let (grid, tty) = self.grid_with::<Tty>(SCREEN_ONLY)?;
        if tty.dead {
            return Err(self.dead(grid.screen().into()));
        }
        let (wrapped, row) = self.cursor_line(&grid, &tty)?;
        let shown = Shown {
            screen: grid.screen(),
            line: wrapped + &row.printed,
            is_before_text: row.after.starts_with(|letter| letter != ' '),
            history: grid.scroll.history,
            is_alternate: grid.scroll.alternate,
            hides_cursor: !tty.shows_cursor,
        };
        Ok((Probe::of(self, tty)?, shown))
    }

    /// The rows that have wrapped into the cursor's, and that one.
    fn cursor_line(&self, grid: &Grid, tty: &Tty) -> Result<(String, CursorRow)> {
        let (above, rest) = grid.rows.split_at(grid.cursor());
        let start = above.iter().rposition(|row| row.ends_with(b"\n"));
        let wrapped = above[start.map_or(0, |last| last + 1)..].concat();
        let row = rest.first().map_or(&[][..], |row| row.trim_ascii_end());
        let cursor = grid.scroll.cursor_x;
        let row = self.cut_at_cursor(row, cursor, &tty.own_widths, tty.selector_widens)?;
        Ok((wrapped.to_str_lossy().into(), row))
    }
}

#[cfg(test)]
impl Shown {
    /// A screen whose cursor is at its end.
    pub fn of(screen: &str) -> Self {
        Self {
            screen: screen.into(),
            line: screen.rsplit('\n').next().unwrap_or_default().into(),
            ..Self::default()
        }
    }
}
