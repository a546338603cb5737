//! Reading a pane's screen, and waiting for one.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;

use super::cells::Ruler;
use super::pen::{LINK_END, Pen};
use super::setup::{Settings, Setup};
use super::{Cell, Modes, Point, Screen};
use crate::base::error::{Error, Result};
use crate::base::joining::Joining;
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::{Call, Operate, Rows, escape};
use crate::drive::{Seen, after_the_row, missing_capture};
use crate::objects::pane::Pane;
use crate::record::declare::row;

row! {
    ScreenRow {
        dead: bool = "pane_dead",
        width: u32 = "pane_width",
        height: u32 = "pane_height",
        shows_cursor: bool = "cursor_flag",
        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        alternate: bool = "alternate_on",
        mouse: bool = "mouse_any_flag",
        keypad: bool = "keypad_flag",
        cursor_keys: bool = "keypad_cursor_flag",
        insert: bool = "insert_flag",
        wrap: bool = "wrap_flag",
        tab_stops: Text = "pane_tabs",
        own_widths: Text = "codepoint-widths",
        selector_widens: Option<bool> = "variation-selector-always-wide",
        store: Option<PathBuf> = "@tmuxkit-store",
    }
}

/// A pane at one instant between two bytes of its output.
pub(super) struct Still {
    pub screen: Screen,
    /// The start of an escape sequence whose end tmux had not yet received. It never holds a part
    /// of a character, because tmux does not tell of that.
    pub pending: Vec<u8>,
}

/// What one invocation captures besides the screen.
#[derive(Clone, Copy)]
struct Extras {
    /// Whether it has what only later output needs: a pending sequence, and a covered main screen.
    is_still: bool,
    /// How many rows are also captured one by one. A capture of several rows leaves out the part
    /// of a link that goes on from the row above.
    single_rows: u32,
}

impl Extras {
    fn all(height: u32) -> Self {
        Self {
            is_still: true,
            single_rows: height,
        }
    }
}

/// What one invocation printed of a pane.
struct Shot {
    state: ScreenRow,
    settings: Settings,
    pending: Vec<u8>,
    capture: String,
    /// Whether each row was captured by itself, and so starts with no style.
    is_by_rows: bool,
    /// The capture of the main screen, if the alternate one covers it.
    covered: String,
}

impl Shot {
    fn read(rows: &Rows, extras: Extras) -> Result<Self> {
        let (state, settings): (ScreenRow, Settings) = rows.first()?;
        let mut rest = after_the_row(&rows.bytes)?;
        let pending = take_lines(&mut rest, extras.is_still.into())?;
        let single_rows = take_lines(&mut rest, extras.single_rows)?;
        let whole = take_lines(&mut rest, state.height)?;
        let is_by_rows = extras.single_rows >= state.height;
        let capture = if is_by_rows { single_rows } else { whole };
        let covered = if state.alternate { rest } else { &[] };
        Ok(Self {
            state,
            settings,
            pending: escape::unescape(pending.strip_suffix(b"\n").unwrap_or_default()).into(),
            capture: capture.to_str_lossy().into(),
            is_by_rows,
            covered: covered.to_str_lossy().into(),
        })
    }

    /// Whether a link may go on into another row, where the capture has left it out.
    fn may_cut_a_link(&self) -> bool {
        let mut above_the_last = self.capture.lines().rev().skip(1);
        !self.is_by_rows && above_the_last.any(|row| row.ends_with(LINK_END))
    }
}

/// Takes `count` lines off the front of `output`.
fn take_lines<'a>(output: &mut &'a [u8], count: u32) -> Result<&'a [u8]> {
    let mut length = 0;
    for _ in 0..count {
        let line = output[length..].find_byte(b'\n');
        length += line.ok_or_else(missing_capture)? + 1;
    }
    output.split_off(..length).ok_or_else(missing_capture)
}

/// The cells of each row of `capture`.
fn cells_of(capture: &str, ruler: &Ruler, is_by_rows: bool) -> impl Iterator<Item = Vec<Cell>> {
    let mut pen = Pen::default();
    capture.lines().map(move |row| {
        if is_by_rows {
            pen = Pen::default();
        }
        ruler.cells(row, &mut pen)
    })
}

impl Pane {
    /// Returns the pane's cells, cursor and modes, all of one instant. Needs the `screen` feature.
    ///
    /// This is what the program has drawn, even while copy mode covers it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::anstyle::AnsiColor;
    /// use tmuxkit::{NewSession, Point};
    ///
    /// let program = NewSession::new().shell(r"printf '\033[31merror'; read line");
    /// let pane = server.new_session(program)?.pane;
    /// pane.wait_for_text("error", patience)?;
    ///
    /// let screen = pane.screen()?;
    /// assert_eq!(screen.cell(Point::new(0, 0)).unwrap().style(), AnsiColor::Red.on_default());
    /// assert_eq!(screen.cursor(), Some(Point::new(0, 5)));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "capture-pane")]
    pub fn screen(&self) -> Result<Screen> {
        self.operate(|pane| pane.develop(&pane.shoot(false)?))
    }

    /// Waits until `condition` holds for the screen, and returns that screen. Needs the `screen`
    /// feature.
    ///
    /// A look can come while the program is half way through drawing, so put all that you expect
    /// into the condition.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let program = NewSession::new().shell(r"printf '\033[?1049h\033[?25l'; read line");
    /// let pane = server.new_session(program)?.pane;
    /// let screen = pane.wait_for_screen(|screen| screen.cursor().is_none(), patience)?;
    /// assert!(screen.modes().alternate);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_for_screen(
        &self,
        mut condition: impl FnMut(&Screen) -> bool,
        timeout: Duration,
    ) -> Result<Screen> {
        self.operate_waiting(timeout, |pane, deadline| {
            let mut last = None;
            let waited = pane.poll("a screen", Pace::new(deadline), || {
                let shot = pane.shoot(false)?;
                let screen = last.insert(pane.develop(&shot)?);
                Ok(Seen {
                    holds: condition(screen),
                    text: screen.to_string().into(),
                    dead: shot.state.dead,
                    store: shot.state.store,
                })
            });
            match (waited, last) {
                (Err(Error::WaitTimedOut { what, after, .. }), Some(last)) => {
                    Err(Error::waited(what, after, last.to_string().into()))
                }
                (waited, last) => waited.and(last.ok_or_else(missing_capture)),
            }
        })
    }

    /// Takes a still. That may take several invocations, and the still is of the last capture.
    pub(super) fn still(&self) -> Result<Still> {
        self.operate(|pane| pane.still_of(pane.shoot(true)?))
    }

    /// Adds the commands that take a still to `call`, whose other commands must print nothing.
    ///
    /// `height` is the pane's height as it was last seen. If the pane has grown since, all that is
    /// lost is the part of a link that goes on from the row above.
    pub(super) fn still_commands<'a>(&self, call: Call<'a>, height: u32) -> Call<'a> {
        self.shot_commands(call, Extras::all(height))
    }

    /// Reads what [`still_commands`](Self::still_commands) printed, given the same `height`. It may
    /// ask the daemon for the widths of characters.
    pub(super) fn read_still(&self, rows: &Rows, height: u32) -> Result<Still> {
        self.still_of(Shot::read(rows, Extras::all(height))?)
    }

    fn still_of(&self, shot: Shot) -> Result<Still> {
        Ok(Still {
            screen: self.develop(&shot)?,
            pending: shot.pending,
        })
    }

    fn shoot(&self, is_still: bool) -> Result<Shot> {
        let mut extras = Extras {
            is_still,
            single_rows: 0,
        };
        // The pane may grow between two shots.
        loop {
            let shot = Shot::read(&self.shot_commands(self.call(), extras).rows()?, extras)?;
            if !shot.may_cut_a_link() {
                return Ok(shot);
            }
            extras.single_rows = shot.state.height;
        }
    }

    fn shot_commands<'a>(&self, call: Call<'a>, extras: Extras) -> Call<'a> {
        let capture = |flags: &str| self.command("capture-pane").arg(flags);
        let one = |row: u32| capture("-peN").args(["-S", &row.to_string(), "-E", &row.to_string()]);
        call.show::<(ScreenRow, Settings)>(&self.target())
            .then_all(extras.is_still.then(|| capture("-pPC")))
            .then_all((0..extras.single_rows).map(one))
            .then(capture("-peN"))
            // No format tells how many rows this has, so it comes last.
            .then_all(extras.is_still.then(|| capture("-peNaq")))
    }

    fn develop(&self, shot: &Shot) -> Result<Screen> {
        let state = &shot.state;
        let tab_stops = state.tab_stops.to_string();
        let text = [shot.capture.as_str(), &shot.covered].concat();
        let ruler = Ruler {
            width: state.width as usize,
            tab_stops: tab_stops.split(',').flat_map(str::parse).collect(),
            joining: Joining::of(self.daemon.version()?, state.selector_widens),
            widths: self.daemon.widths(&text, &state.own_widths)?,
        };
        // If the pane has shrunk, its last row was captured more than once.
        let rows = cells_of(&shot.capture, &ruler, shot.is_by_rows).take(state.height as usize);
        let rows = rows.collect();
        // After a character in the last column, tmux has the cursor one past it.
        let column = state.cursor_x.min(state.width.saturating_sub(1));
        Ok(Screen {
            width: state.width,
            rows,
            cursor: state
                .shows_cursor
                .then_some(Point::new(state.cursor_y, column)),
            modes: Modes {
                alternate: state.alternate,
                mouse: state.mouse,
                keypad: state.keypad,
                cursor_keys: state.cursor_keys,
                insert: state.insert,
                wrap: state.wrap,
            },
            setup: Setup {
                cursor: Point::new(state.cursor_y, state.cursor_x),
                covered: cells_of(&shot.covered, &ruler, false).collect(),
                tab_stops: ruler.tab_stops,
                settings: shot.settings.clone(),
            },
        })
    }
}

#[cfg(test)]
#[path = "../../tests/inside/still.rs"]
mod tests;
