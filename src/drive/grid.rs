//! A pane's text, together with where its cursor and history stood at the same instant.

use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text;
use crate::command::{Command, Row, unique};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::tidy;
use crate::record::declare::row;

/// How many rows of history to read when there is no reason to read them all.
pub(super) const SHALLOW_ROWS: u32 = 100;
pub(super) const SHALLOW: Depth = Depth::Rows(SHALLOW_ROWS);
pub(super) const SCREEN_ONLY: Depth = Depth::Rows(0);

/// How much history to read with the screen.
#[derive(Clone, Copy)]
pub(super) enum Depth {
    /// The newest rows, up to this many.
    Rows(u32),
    All,
}

impl Depth {
    /// Whether it takes in all of a history of this many rows.
    pub fn covers(self, history: u32) -> bool {
        self.left_out(history) == 0
    }

    fn left_out(self, history: u32) -> u32 {
        match self {
            Self::Rows(rows) => history.saturating_sub(rows),
            Self::All => 0,
        }
    }
}

row! {
    /// How far a pane has scrolled, where its cursor is, and the store that its output goes to.
    #[derive(Debug, Clone, Default, PartialEq)]
    pub(super) Scroll {
        history: u32 = "history_size",
        limit: u32 = "history_limit",
        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        width: u32 = "pane_width",
        alternate: bool = "alternate_on",
        dead: bool = "pane_dead",
        store: Option<PathBuf> = "@tmuxkit-store",
    }
}

impl Scroll {
    /// How many of its oldest rows tmux drops at a time when the history is full.
    pub fn trim(&self) -> u32 {
        (self.limit / 10).max(1)
    }

    /// Whether rows may have been dropped. tmux does not count them.
    pub fn may_have_trimmed(&self) -> bool {
        self.history > self.limit.saturating_sub(self.trim())
    }
}

/// A pane's lines, with wrapped rows joined.
#[derive(PartialEq)]
pub(super) struct Look {
    pub scroll: Scroll,
    pub text: Vec<u8>,
}

/// A pane's rows, each ending in a line feed unless it wrapped.
pub(super) struct Grid {
    pub scroll: Scroll,
    /// The number of the first row, counting from the oldest row of history.
    pub first: usize,
    pub rows: Vec<Vec<u8>>,
    /// The screen that a full-screen program is covering.
    pub covered: Vec<u8>,
}

impl Grid {
    /// Where in `rows` the screen starts.
    pub fn top(&self) -> usize {
        (self.scroll.history as usize - self.first).min(self.rows.len())
    }

    /// Where in `rows` the terminal's cursor is.
    pub fn cursor(&self) -> usize {
        (self.top() + self.scroll.cursor_y as usize).min(self.rows.len())
    }

    /// The text from the row `start` on. A line ends in a line feed once the cursor has left it.
    pub fn text_from(&self, start: usize) -> Vec<u8> {
        let mut text = tidy(&self.rows[start..].concat());
        text.pop();
        let passed = &self.rows[start..self.cursor().max(start)];
        let finished = passed.iter().filter(|row| row.ends_with(b"\n")).count();
        let missing = finished.saturating_sub(text.find_iter("\n").count());
        text.resize(text.len() + missing, b'\n');
        text
    }

    /// The text of the screen.
    pub fn screen(&self) -> Vec<u8> {
        self.text_from(self.top())
    }
}

/// What a pane is captured for.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Look,
    Grid,
}

/// What the commands of [`Pane::captures`] printed, and where the pane stood at that instant.
pub(super) struct Captures {
    pub scroll: Scroll,
    pub depth: Depth,
    /// The output of each command.
    pub parts: Vec<Vec<u8>>,
}

impl Captures {
    pub fn into_look(self) -> Result<Look> {
        let [text] = self.parts.try_into().map_err(|_| missing_capture())?;
        Ok(Look {
            scroll: self.scroll,
            text,
        })
    }

    pub fn into_grid(self) -> Result<Grid> {
        let [joined, apart, covered] = self.parts.try_into().map_err(|_| missing_capture())?;
        Ok(Grid {
            first: self.depth.left_out(self.scroll.history) as usize,
            rows: mark_line_ends(&apart, &joined),
            covered,
            scroll: self.scroll,
        })
    }
}

/// A few short runs of rows from a pane's history.
pub(super) struct Samples {
    pub scroll: Scroll,
    /// The rows of every run, one run after another.
    pub rows: Vec<Vec<u8>>,
}

impl Pane {
    pub(super) fn look(&self, depth: Depth) -> Result<Look> {
        self.captured::<()>(Form::Look, depth)?.0.into_look()
    }

    /// As [`look`](Self::look), row by row.
    pub(super) fn grid(&self, depth: Depth) -> Result<Grid> {
        Ok(self.grid_with::<()>(depth)?.0)
    }

    /// The same, with more of what tmux says of the pane at that instant.
    pub(super) fn grid_with<More: Row>(&self, depth: Depth) -> Result<(Grid, More)> {
        let (captures, more) = self.captured(Form::Grid, depth)?;
        Ok((captures.into_grid()?, more))
    }

    /// The commands that capture the pane for `form`.
    pub(super) fn captures(&self, form: Form, depth: Depth) -> Result<Vec<Command>> {
        let joined = self.capturing(depth).arg("-J");
        if let Form::Look = form {
            return Ok(vec![joined]);
        }
        // tmux does not say which rows wrapped, so they are captured both joined and apart.
        let apart = self
            .capturing(depth)
            .arg("-N")
            .flag("-T", self.daemon.has(Since::CAPTURE_TRIM)?);
        let covered = self.command("capture-pane").arg("-paqJ");
        Ok(vec![joined, apart, covered])
    }

    /// Reads `runs` of rows, which count from the oldest row of history. tmux counts from the top
    /// of the screen, so they are the right ones only if the history still has `history` rows.
    pub(super) fn samples(&self, runs: &[Range<usize>], history: u32) -> Result<Samples> {
        let from_top = |row: usize| (row as i64 - i64::from(history)).to_string();
        let capture = |run: &Range<usize>| {
            let bounds = ["-S", &from_top(run.start), "-E", &from_top(run.end - 1)];
            self.command("capture-pane").arg("-p").args(bounds)
        };
        let read = self
            .call()
            .show::<Scroll>(&self.target())
            .then_all(runs.iter().map(capture))
            .rows()?;
        let rows = text::lines(after_the_row(&read.bytes)?);
        Ok(Samples {
            scroll: read.first()?,
            rows: rows.map(Vec::from).collect(),
        })
    }

    fn captured<More: Row>(&self, form: Form, depth: Depth) -> Result<(Captures, More)> {
        let divider = unique();
        let mut call = self.call().show::<(Scroll, More)>(&self.target());
        for (number, capture) in self.captures(form, depth)?.into_iter().enumerate() {
            if number > 0 {
                call = call.support(Command::print(&divider));
            }
            call = call.then(capture);
        }
        let read = call.rows()?;
        let divider = divider + "\n";
        let parts = after_the_row(&read.bytes)?.split_str(&divider);
        let (scroll, more) = read.first()?;
        let parts = parts.map(Vec::from).collect();
        Ok((
            Captures {
                scroll,
                depth,
                parts,
            },
            more,
        ))
    }

    pub(super) fn capturing(&self, depth: Depth) -> Command {
        let start = match depth {
            Depth::Rows(rows) => format!("-{rows}"),
            Depth::All => "-".into(),
        };
        self.command("capture-pane").args(["-p", "-S", &start])
    }
}

/// The rows of `apart`, with a line feed on each that ends a line of `joined`.
fn mark_line_ends(apart: &[u8], mut joined: &[u8]) -> Vec<Vec<u8>> {
    let mut rows = Vec::new();
    for row in text::lines(apart) {
        let mut row = row.to_vec();
        if joined.get(row.len()) == Some(&b'\n') {
            row.push(b'\n');
        }
        joined = joined.get(row.len()..).unwrap_or_default();
        rows.push(row);
    }
    rows
}

pub(crate) fn after_the_row(output: &[u8]) -> Result<&[u8]> {
    let (_, rest) = output.split_once_str("|\n").ok_or_else(missing_capture)?;
    Ok(rest)
}

pub(crate) fn missing_capture() -> Error {
    Error::protocol("a capture is missing")
}
