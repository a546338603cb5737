//! A pane as a person sees it: styled cells, the cursor, the mouse, pictures, mirrors and
//! recordings.
//!
//! [`Pane::screen`](crate::Pane::screen) gives a [`Screen`], which is a grid of [`Cell`]s. This
//! module needs the feature `screen`.
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! use tmuxkit::screen::anstyle::Effects;
//!
//! work.pane.run(r"printf '\033[1mbold\033[m\n'")?;
//! let screen = work.pane.screen()?;
//! let point = screen.find("bold").expect("it was printed");
//! let cell = screen.cell(point).expect("the point is on the screen");
//! assert!(cell.style().get_effects().contains(Effects::BOLD));
//! # Ok::<(), tmuxkit::Error>(())
//! ```

mod align;
mod ansi;
mod cell;
mod cells;
mod emulator;
mod mirror;
mod mouse;
mod pen;
mod piece;
mod read;
mod record;
mod setup;
mod styled;
#[cfg(feature = "svg")]
mod svg;

use std::fmt;
use std::ops::RangeBounds;

/// The crate of the styles that a [`Cell`] has.
pub use anstyle;
pub use cell::Cell;
pub use mouse::{Button, Mouse};
pub use record::Recording;
use setup::Setup;

/// The place of a cell. Rows and columns count from 0, at the top left.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Point {
    /// How many rows are above it.
    pub row: u32,
    /// How many columns are to its left. A wide character takes two.
    pub column: u32,
}

impl Point {
    /// Creates the point at this row and column.
    #[must_use]
    pub const fn new(row: u32, column: u32) -> Self {
        Self { row, column }
    }
}

/// What a program has asked of its terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Modes {
    /// It is on the alternate screen, as a full-screen program is.
    pub alternate: bool,
    /// It is told of the mouse.
    pub mouse: bool,
    /// The keypad sends its application sequences.
    pub keypad: bool,
    /// The arrow keys send their application sequences.
    pub cursor_keys: bool,
    /// What it prints pushes the rest of the row to the right.
    pub insert: bool,
    /// What it prints past the last column goes on in the next row.
    pub wrap: bool,
}

/// A pane's cells, cursor and modes at one instant; see [`Pane::screen`](crate::Pane::screen).
///
/// It displays as plain text. Each row is a line without the blanks at its end, and blank rows at
/// the bottom are left out. Its `Debug` form is that of [`styled`](Self::styled).
///
/// Two screens are equal if their cells, [`cursor`](Self::cursor) and [`modes`](Self::modes) are.
/// What only [`to_ansi`](Self::to_ansi) uses, such as the scrolling region, is not compared.
#[derive(Clone)]
pub struct Screen {
    width: u32,
    /// Each row has a cell for each column, up to the last that is not a plain blank.
    rows: Vec<Vec<Cell>>,
    cursor: Option<Point>,
    modes: Modes,
    setup: Setup,
}

impl PartialEq for Screen {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.cursor, self.modes) == (other.width, other.cursor, other.modes)
            && self.rows == other.rows
    }
}

impl Eq for Screen {}

impl Screen {
    /// Returns the number of columns.
    #[must_use]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Returns the number of rows.
    #[must_use]
    pub fn height(&self) -> u32 {
        self.rows.len() as u32
    }

    /// Returns the cell at `point`, or `None` if that is outside the screen.
    #[must_use]
    pub fn cell(&self, point: Point) -> Option<&Cell> {
        let row = self.rows.get(point.row as usize)?;
        (point.column < self.width).then(|| row.get(point.column as usize).unwrap_or(cell::BLANK))
    }

    /// Returns the text of a row without the blanks at its end, or `None` below the screen.
    #[must_use]
    pub fn row(&self, row: u32) -> Option<String> {
        self.rows.get(row as usize).map(text_of)
    }

    /// Returns the text in a rectangle, with a line feed between rows and no blanks at their ends.
    /// A wide character counts as being in its first column.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// # let program = tmuxkit::NewSession::new().shell("echo abc; echo def; read line");
    /// # let pane = server.new_session(program)?.pane;
    /// let screen = pane.wait_for_screen(|screen| screen.to_string() == "abc\ndef\n", patience)?;
    /// assert_eq!(screen.region(0..2, 1..), "bc\nef");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn region(&self, rows: impl RangeBounds<u32>, columns: impl RangeBounds<u32>) -> String {
        let lines = within(&self.rows, &rows).map(|row| text_of(within(row, &columns)));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Returns the cell at which `text` first starts, reading from the top. It must be in one row.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Point};
    ///
    /// let pane = server.new_session(NewSession::new().shell("echo 日本 OK; read line"))?.pane;
    /// let screen = pane.wait_for_screen(|screen| screen.find("OK").is_some(), patience)?;
    /// assert_eq!(screen.find("OK"), Some(Point::new(0, 5)));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn find(&self, text: &str) -> Option<Point> {
        (0..self.height()).find_map(|row| {
            let texts = || self.whole_row(row).map(Cell::text);
            let start = texts().collect::<String>().find(text)?;
            let mut end = 0;
            let column = texts().position(|text| {
                end += text.len();
                end > start
            })?;
            Some(Point::new(row, column as u32))
        })
    }

    /// Returns where the cursor is, or `None` if the program has hidden it.
    #[must_use]
    pub fn cursor(&self) -> Option<Point> {
        self.cursor
    }

    /// Returns what the program has asked of its terminal.
    #[must_use]
    pub fn modes(&self) -> Modes {
        self.modes
    }

    /// The cell in each column of `row`.
    fn whole_row(&self, row: u32) -> impl Iterator<Item = &Cell> {
        (0..).map_while(move |column| self.cell(Point::new(row, column)))
    }
}

fn within<'a, T>(items: &'a [T], range: &impl RangeBounds<u32>) -> impl Iterator<Item = &'a T> {
    let numbered = (0..).zip(items);
    numbered.filter_map(move |(number, item)| range.contains(&number).then_some(item))
}

fn text_of<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> String {
    let text: String = cells.into_iter().map(Cell::text).collect();
    text.trim_end_matches(' ').into()
}

impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.region(.., ..);
        text.trim_end_matches('\n')
            .lines()
            .try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.styled())
    }
}
