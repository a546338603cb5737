//! A screen as the bytes that draw it on a terminal.

use std::sync::Arc;

use anstyle::Style;

use super::cell::BLANK;
use super::setup::Settings;
use super::{Cell, Point, Screen};
use crate::base::text::Text;

impl Screen {
    /// Returns the bytes that draw it on an empty terminal of the same size, with its cursor and
    /// its modes. What the program prints next then has the same effect there as in the pane.
    ///
    /// That takes in all that tmux tells: the scrolling region, the tab stops, and the modes of the
    /// keys and the mouse. A screen from [`mirror`](crate::Pane::mirror) also has the main screen
    /// beneath an alternate one. tmux does not tell which style the program has chosen for its next
    /// text, so that is left plain. A control character in a link is written as `%` and its number,
    /// so the pane's text cannot start a sequence.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let program = NewSession::new().shell(r"printf '\033[31merror\033[m\n> '; read line");
    /// let pane = server.new_session(program)?.pane;
    /// let screen = pane.wait_for_screen(|screen| screen.find(">").is_some(), patience)?;
    ///
    /// // Another pane stands in for the terminal.
    /// let bytes = String::from_utf8_lossy(&screen.to_ansi()).into_owned();
    /// let printer = ["sh", "-c", r#"printf %s "$0"; read line"#, &bytes];
    /// let copy = server.new_session(NewSession::new().argv(printer))?.pane;
    /// copy.wait_for_screen(|copied| *copied == screen, patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn to_ansi(&self) -> Vec<u8> {
        let mut painter = Painter {
            screen: self,
            out: String::new(),
            style: (Style::new(), false),
            link: None,
        };
        painter.set_tab_stops();
        if self.modes.alternate {
            painter.draw_and_cover_the_main_screen();
        }
        painter.draw_rows(&self.rows);
        painter.set_region_and_cursor();
        painter.set_modes();
        painter.set_cursor_and_key_styles(&self.setup.settings);
        painter.out.into_bytes()
    }
}

/// The bytes so far, and the style and link that they leave the terminal with.
struct Painter<'a> {
    screen: &'a Screen,
    out: String,
    /// The flag is for an overline.
    style: (Style, bool),
    link: Option<Arc<str>>,
}

impl Painter<'_> {
    fn set_tab_stops(&mut self) {
        let stops = &self.screen.setup.tab_stops;
        let usual = (8..self.screen.width as usize).step_by(8);
        if usual.eq(stops.iter().copied()) {
            return;
        }
        self.out += "\x1b[3g";
        for stop in stops {
            self.out += &format!("\x1b[{}G\x1bH", stop + 1);
        }
        self.out += "\r";
    }

    fn draw_and_cover_the_main_screen(&mut self) {
        let screen = self.screen;
        let saved = screen.setup.settings.saved_cursor();
        // If the pane has shrunk, tmux will drop rows from the top until the cursor's row fits.
        let dropped = saved.map_or(0, |saved| (saved.row + 1).saturating_sub(screen.height()));
        let rows = screen.setup.covered.get(dropped as usize..);
        self.draw_rows(rows.unwrap_or_default());
        match saved {
            Some(saved) => {
                self.move_to(Point::new(saved.row - dropped, saved.column));
                self.out += "\x1b[?1049h";
            }
            None => self.out += "\x1b[?1047h",
        }
    }

    fn draw_rows(&mut self, rows: &[Vec<Cell>]) {
        let height = self.screen.height();
        for (row, cells) in (0..height).zip(rows).filter(|(_, cells)| !cells.is_empty()) {
            // A terminal that gives a character more columns than tmux does may wrap the bottom
            // row. That scrolls nothing while the row is below the scrolling region.
            let may_scroll = row + 1 == height && row > 1 && !cells.iter().all(has_a_sure_width);
            if may_scroll {
                self.out += &format!("\x1b[1;{row}r");
            }
            self.move_to(Point::new(row, 0));
            self.draw_row(cells);
            if may_scroll {
                self.out += "\x1b[r";
            }
        }
        self.take_style_of(BLANK);
    }

    fn draw_row(&mut self, cells: &[Cell]) {
        let mut is_in_place = true;
        for (column, cell) in (0..).zip(cells).filter(|(_, cell)| cell.width > 0) {
            if !is_in_place {
                self.out += &format!("\x1b[{}G", column + 1);
            }
            self.draw_cell(cell, column);
            is_in_place = has_a_sure_width(cell);
        }
    }

    fn draw_cell(&mut self, cell: &Cell, column: u32) {
        self.take_style_of(cell);
        // A pane that has been narrowed can have half of a wide character in its last column.
        let fits = column + cell.width() <= self.screen.width;
        let is_text = !cell.text.contains(char::is_control);
        self.out += if fits && is_text { &cell.text } else { " " };
    }

    fn take_style_of(&mut self, cell: &Cell) {
        let style = (cell.style, cell.overlined);
        if self.style != style {
            let overline = if cell.overlined { "\x1b[53m" } else { "" };
            // Without its `0`, the first sequence would end a link too in tmux.
            self.out += &format!("\x1b[0m{}{overline}", cell.style.render());
            self.style = style;
        }
        if self.link != cell.link {
            let address = without_controls(cell.link().unwrap_or_default());
            self.out += &format!("\x1b]8;;{address}\x1b\\");
            self.link.clone_from(&cell.link);
        }
    }

    fn set_region_and_cursor(&mut self) {
        let screen = self.screen;
        let (cursor, settings) = (screen.setup.cursor, &screen.setup.settings);
        let (top, bottom) = (settings.region_top, settings.region_bottom);
        let region = if (top, bottom + 1) == (0, screen.height()) {
            String::new()
        } else {
            format!("\x1b[{};{}r", top + 1, bottom + 1)
        };
        // Only a character in the last column leaves the cursor past it, so that is drawn again.
        let last = (cursor.column >= screen.width).then(|| screen.last_character(cursor.row));
        let last = last.flatten();
        let column = last.map_or(cursor.column, |(column, _)| column);
        if !settings.origin {
            self.out += &region;
            if !self.out.is_empty() || cursor != Point::default() {
                self.move_to(Point::new(cursor.row, column));
            }
        } else if (top..=bottom).contains(&cursor.row) {
            self.out.extend([&region, "\x1b[?6h"]);
            self.move_to(Point::new(cursor.row - top, column));
        } else {
            // In origin mode no move leaves the region, but tmux restores a cursor to any place.
            self.out += "\x1b[?6h";
            self.move_to(Point::new(cursor.row, column));
            self.out.extend(["\x1b7", &region, "\x1b8"]);
        }
        if let Some((column, cell)) = last {
            self.draw_cell(cell, column);
            self.take_style_of(BLANK);
        }
    }

    fn set_modes(&mut self) {
        let (modes, settings) = (self.screen.modes, &self.screen.setup.settings);
        let switches = [
            (modes.insert, "\x1b[4h"),
            (!modes.wrap, "\x1b[?7l"),
            (modes.keypad, "\x1b="),
            (modes.cursor_keys, "\x1b[?1h"),
            (settings.mouse_buttons, "\x1b[?1000h"),
            (settings.mouse_drags, "\x1b[?1002h"),
            (settings.mouse_moves, "\x1b[?1003h"),
            (settings.mouse_in_utf8, "\x1b[?1005h"),
            (settings.mouse_in_digits, "\x1b[?1006h"),
            (settings.bracketed_paste == Some(true), "\x1b[?2004h"),
            (settings.cursor_very_visible == Some(true), "\x1b[34l"),
            (self.screen.cursor.is_none(), "\x1b[?25l"),
            // curses asks once, at its start, for shift-out to draw lines. tmux does not tell of
            // that, and it does no harm to a full-screen program that has not asked.
            (modes.alternate, "\x1b)0"),
        ];
        let on = switches.into_iter().filter(|&(is_on, _)| is_on);
        self.out.extend(on.map(|(_, sequence)| sequence));
    }

    fn set_cursor_and_key_styles(&mut self, settings: &Settings) {
        let word = |text: &Option<Text>| text.as_ref().map(Text::to_string).unwrap_or_default();
        let blinks = settings.cursor_blinks == Some(true);
        self.out += match (word(&settings.cursor_shape).as_str(), blinks) {
            ("block", true) => "\x1b[1 q",
            ("block", false) => "\x1b[2 q",
            ("underline", true) => "\x1b[3 q",
            ("underline", false) => "\x1b[4 q",
            ("bar", true) => "\x1b[5 q",
            ("bar", false) => "\x1b[6 q",
            (_, true) => "\x1b[?12h",
            (_, false) => "",
        };
        // A colour that a program has set is always told in this form.
        let colour = word(&settings.cursor_colour);
        if colour.starts_with('#') {
            self.out += &format!("\x1b]12;{}\x1b\\", without_controls(&colour));
        }
        self.out += match word(&settings.key_mode).as_str() {
            "Ext 1" => "\x1b[>4;1m",
            "Ext 2" => "\x1b[>4;2m",
            _ => "",
        };
    }

    fn move_to(&mut self, point: Point) {
        self.out += &format!("\x1b[{};{}H", point.row + 1, point.column + 1);
    }
}

impl Screen {
    /// The cell whose character reaches the end of `row`, and its column.
    fn last_character(&self, row: u32) -> Option<(u32, &Cell)> {
        let cells = (0..).zip(self.whole_row(row));
        cells.filter(|(_, cell)| cell.width > 0).last()
    }
}

/// Whether every terminal gives it as many columns as tmux does.
fn has_a_sure_width(cell: &Cell) -> bool {
    let mut letters = cell.text.chars();
    let width = match (letters.next(), letters.next()) {
        (None, _) => 0,
        (Some(' '..='~' | '®'..='ſ' | 'Α'..='ω' | 'Ѐ'..='ѿ' | '─'..='▟'), None) => 1,
        (Some('ぁ'..='ゔ' | 'ァ'..='ヺ' | '一'..='龥' | '가'..='힣'), None) => 2,
        _ => return false,
    };
    cell.width == width
}

/// `address` with each control character escaped as in a URL.
fn without_controls(address: &str) -> String {
    let mut safe = String::with_capacity(address.len());
    for letter in address.chars() {
        if letter.is_control() {
            let bytes = letter.to_string().into_bytes();
            safe.extend(bytes.iter().map(|byte| format!("%{byte:02X}")));
        } else {
            safe.push(letter);
        }
    }
    safe
}
