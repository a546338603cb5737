//! Reading only what is new in a pane.

mod digest;
mod landmark;
mod lines;
mod place;
mod saved;

use std::cmp::Ordering;
use std::fmt;

use super::grid::{Depth, Grid, SHALLOW, SHALLOW_ROWS};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::Operate;
use crate::objects::pane::Pane;
use place::Place;

/// A place in a pane's output; see [`Pane::output_cursor`].
#[derive(Clone)]
pub struct OutputCursor {
    pane: Pane,
    place: Place,
}

/// What [`OutputCursor::read`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewOutput {
    /// The new text, with wrapped rows joined. The last line may be unfinished. The next read then
    /// continues it, or gives it whole again if the program redrew it. Lines further up that the
    /// program has changed come first.
    pub text: Text,
    /// Whether the cursor lost its place. A clear, a resize, a full-screen program or more output
    /// than the history holds can cause that. `text` is then all that the pane has, so it may
    /// repeat some output or miss some.
    pub lost: bool,
}

impl Pane {
    /// Marks the present end of the pane's output, so that you can read or wait for only what comes
    /// after it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.run("echo old")?;
    /// let mut cursor = pane.output_cursor()?;
    /// pane.run("echo fresh")?;
    ///
    /// let new = cursor.read()?.text;
    /// assert!(new.contains("fresh\n") && !new.contains("old\n"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn output_cursor(&self) -> Result<OutputCursor> {
        let grid = self.operate(|pane| pane.grid(SHALLOW))?;
        Ok(OutputCursor {
            pane: self.clone(),
            place: Place::of(&grid),
        })
    }
}

impl OutputCursor {
    /// Returns what the pane has printed since the last read, and moves on.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let mut cursor = pane.output_cursor()?;
    /// pane.send_text("hello")?; // The terminal echoes it.
    /// pane.wait_for_text("hello", patience)?;
    ///
    /// assert_eq!(cursor.read()?.text, "hello");
    /// assert_eq!(cursor.read()?.text, "");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn read(&mut self) -> Result<NewOutput> {
        self.pane.clone().operate(|pane| {
            let shallow = pane.grid(SHALLOW)?;
            let mut grid = self.deep_enough(pane, shallow)?;
            if self.may_also_fit_above(pane, &grid)? {
                grid = pane.grid(Depth::All)?;
            }
            let new = self.place.new_in(&grid);
            let lost = new.is_none();
            if lost && grid.first > 0 && !grid.scroll.alternate {
                grid = pane.grid(Depth::All)?;
            }
            let text = match new {
                Some(new) => new,
                None if grid.scroll.alternate => grid.screen(),
                None => grid.text_from(0),
            };
            self.place = Place::of(&grid);
            Ok(NewOutput {
                text: text.into(),
                lost,
            })
        })
    }

    /// For waits: only the text of `grid` that is surely new. The cursor moves only if it has lost
    /// its place.
    pub(super) fn fresh_in(&mut self, grid: &Grid) -> Vec<u8> {
        self.place.awaited_in(grid).unwrap_or_else(|| {
            let new = self.place.surely_new_in(grid);
            self.place = Place::of(grid);
            new
        })
    }

    pub(super) fn pane(&self) -> &Pane {
        &self.pane
    }

    /// Whether the place may fit in the history above `grid` as well as in it. A full history can
    /// have moved by only a few distances, so a few rows tell.
    fn may_also_fit_above(&self, pane: &Pane, grid: &Grid) -> Result<bool> {
        const TRIES: usize = 3;
        let Some(rivals) = self.place.rivals_above(grid) else {
            return Ok(false);
        };
        let mut history = grid.scroll.history;
        for _ in 0..TRIES {
            let samples = pane.samples(&rivals.runs, history)?;
            match samples.scroll.history.cmp(&history) {
                Ordering::Equal => return Ok(rivals.may_be_in(&samples.rows)),
                Ordering::Greater => history = samples.scroll.history,
                // A trim has given every row another number.
                Ordering::Less => break,
            }
        }
        Ok(true)
    }

    /// The `shallow` reading, or one through `pane` with enough history to take in the place. More
    /// may scroll by between two readings, so each asks for twice what is needed.
    pub(super) fn deep_enough(&self, pane: &Pane, shallow: Grid) -> Result<Grid> {
        let mut grid = shallow;
        let mut rows = SHALLOW_ROWS;
        while let Some(needed) = self.place.needs_more_than(&grid) {
            rows = needed.max(rows).saturating_mul(2).min(i32::MAX as u32);
            grid = pane.grid(Depth::Rows(rows))?;
        }
        Ok(grid)
    }
}

impl fmt::Debug for OutputCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OutputCursor")
            .field("pane", &self.pane)
            .field("row", &self.place.row)
            .finish_non_exhaustive()
    }
}
