//! Reading a pane's screen, and waiting for one.

use std::time::Duration;

use bstr::ByteSlice;

use super::cells::Ruler;
use super::pen::{LINK_END, Pen};
use super::{Modes, Point, Screen};
use crate::base::error::{Error, Result};
use crate::base::joining::Joining;
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::{Command, Operate};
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
    }
}

/// What one invocation printed of a pane.
struct Shot {
    state: ScreenRow,
    capture: String,
    /// Whether each row was captured by itself, and so starts with no style.
    is_by_rows: bool,
}

impl Shot {
    /// Whether a link may go on into another row. A capture of several rows leaves that part out.
    fn may_cut_a_link(&self) -> bool {
        let mut above_the_last = self.capture.lines().rev().skip(1);
        above_the_last.any(|row| row.ends_with(LINK_END))
    }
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
        self.operate(|pane| pane.develop(&pane.shoot()?))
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
                let shot = pane.shoot()?;
                let screen = last.insert(pane.develop(&shot)?);
                Ok(Seen {
                    holds: condition(screen),
                    text: screen.to_string().into(),
                    dead: shot.state.dead,
                    store: None,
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

    fn shoot(&self) -> Result<Shot> {
        let capture = || self.command("capture-pane").arg("-peN");
        let mut shot = self.shoot_with([capture()], false)?;
        // The pane may grow between two shots.
        let mut rows = 0;
        while rows < shot.state.height && (shot.is_by_rows || shot.may_cut_a_link()) {
            rows = shot.state.height;
            let one = |row: u32| capture().args(["-S", &row.to_string(), "-E", &row.to_string()]);
            shot = self.shoot_with((0..rows).map(one), true)?;
        }
        Ok(shot)
    }

    fn shoot_with(
        &self,
        captures: impl IntoIterator<Item = Command>,
        is_by_rows: bool,
    ) -> Result<Shot> {
        let call = self.call();
        let read = call
            .show::<ScreenRow>(&self.target())
            .then_all(captures)
            .rows()?;
        Ok(Shot {
            state: read.first()?,
            capture: after_the_row(&read.bytes)?.to_str_lossy().into(),
            is_by_rows,
        })
    }

    fn develop(&self, shot: &Shot) -> Result<Screen> {
        let state = &shot.state;
        let tab_stops = state.tab_stops.to_string();
        let ruler = Ruler {
            width: state.width as usize,
            tab_stops: tab_stops.split(',').flat_map(str::parse).collect(),
            joining: Joining::of(self.daemon.version()?, state.selector_widens),
            widths: self.daemon.widths(&shot.capture, &state.own_widths)?,
        };
        let mut pen = Pen::default();
        let mut rows = Vec::new();
        for row in shot.capture.lines().take(state.height as usize) {
            if shot.is_by_rows {
                pen = Pen::default();
            }
            rows.push(ruler.cells(row, &mut pen));
        }
        if rows.len() != state.height as usize {
            return Err(missing_capture());
        }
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
        })
    }
}
