//! A screen as text with its styles written in, for golden files.

use anstyle::{Ansi256Color, Color, Effects, RgbColor};

use super::{Cell, Screen};

const EFFECTS: [(Effects, &str); 12] = [
    (Effects::BOLD, "bold"),
    (Effects::DIMMED, "dim"),
    (Effects::ITALIC, "italic"),
    (Effects::UNDERLINE, "underline"),
    (Effects::DOUBLE_UNDERLINE, "double-underline"),
    (Effects::CURLY_UNDERLINE, "curly-underline"),
    (Effects::DOTTED_UNDERLINE, "dotted-underline"),
    (Effects::DASHED_UNDERLINE, "dashed-underline"),
    (Effects::BLINK, "blink"),
    (Effects::INVERT, "inverse"),
    (Effects::HIDDEN, "hidden"),
    (Effects::STRIKETHROUGH, "strikethrough"),
];

/// The effects that change only a character's own shape, and so do not show on a blank.
const OF_THE_SHAPE: Effects = Effects::BOLD
    .insert(Effects::DIMMED)
    .insert(Effects::ITALIC)
    .insert(Effects::BLINK)
    .insert(Effects::HIDDEN);

const COLOURS: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

impl Screen {
    /// Returns the screen as text that shows its styles and its cursor, and reads well in a diff.
    ///
    /// The first line has the size, and each row follows after a `|`. Styled text is written as
    /// `{bold fg=red}text{/}`, the cursor as `{cursor}`, and a `{` of the text as `{{`. A style
    /// that cannot be seen on a blank is left out, and so are blank rows at the bottom. Links and
    /// the colours of underlines are left out too, because old releases of tmux do not keep them.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let program = r"printf '\033[1;31merror:\033[m no such file'; read line";
    /// let pane = server.new_session(NewSession::new().size(30, 5).shell(program))?.pane;
    /// pane.wait_for_text("file", patience)?;
    /// assert_eq!(pane.screen()?.styled(), "30x5\n|{bold fg=red}error:{/} no such file{cursor}\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn styled(&self) -> String {
        let mut lines: Vec<String> = (0..self.height()).map(|row| self.styled_row(row)).collect();
        while lines.pop_if(|line| line.is_empty()).is_some() {}
        let mut text = format!("{}x{}\n", self.width, self.height());
        for line in &lines {
            text.extend(["|", line, "\n"]);
        }
        text
    }

    fn styled_row(&self, row: u32) -> String {
        let cursor = self.cursor.filter(|cursor| cursor.row == row);
        let mut line = StyledRow::default();
        for (column, cell) in (0..).zip(self.whole_row(row)) {
            line.add(cell, cursor.is_some_and(|cursor| cursor.column == column));
        }
        line.close();
        line.text
    }
}

/// The parts of a cell's style that every release keeps.
#[derive(Clone, Copy, Default, PartialEq)]
struct Appearance {
    effects: Effects,
    overlined: bool,
    foreground: Option<Color>,
    background: Option<Color>,
}

impl Appearance {
    fn of(cell: &Cell) -> Self {
        Self {
            effects: cell.style.get_effects(),
            overlined: cell.overlined,
            foreground: cell.style.get_fg_color(),
            background: cell.style.get_bg_color(),
        }
    }

    /// As much of it as shows on a blank.
    fn on_a_blank(self) -> Self {
        let effects = self.effects.remove(OF_THE_SHAPE);
        let uses_foreground = self.overlined || !effects.is_plain();
        Self {
            effects,
            foreground: self.foreground.filter(|_| uses_foreground),
            ..self
        }
    }

    fn is_plain(self) -> bool {
        self == Self::default()
    }

    fn words(self) -> String {
        let effects = EFFECTS
            .iter()
            .filter(|(effect, _)| self.effects.contains(*effect));
        let mut words: Vec<String> = effects.map(|&(_, name)| name.into()).collect();
        words.extend(self.overlined.then(|| "overline".into()));
        words.extend(
            self.foreground
                .map(|colour| format!("fg={}", name_of(colour))),
        );
        words.extend(
            self.background
                .map(|colour| format!("bg={}", name_of(colour))),
        );
        words.join(" ")
    }
}

fn name_of(colour: Color) -> String {
    match colour {
        Color::Ansi(basic) => {
            let name = COLOURS[usize::from(Ansi256Color::from_ansi(basic).0) % COLOURS.len()];
            let prefix = if basic.is_bright() { "bright-" } else { "" };
            [prefix, name].concat()
        }
        Color::Ansi256(Ansi256Color(number)) => number.to_string(),
        Color::Rgb(RgbColor(red, green, blue)) => format!("#{red:02x}{green:02x}{blue:02x}"),
    }
}

/// A row that is being written.
#[derive(Default)]
struct StyledRow {
    text: String,
    /// The style that has been opened.
    look: Appearance,
    /// Plain blanks that are written only if something follows them.
    blanks: usize,
}

impl StyledRow {
    fn add(&mut self, cell: &Cell, has_cursor: bool) {
        let is_blank = cell.text() == " ";
        let look = match Appearance::of(cell) {
            look if !is_blank => look,
            look if look.on_a_blank() == self.look.on_a_blank()
                && !look.on_a_blank().is_plain() =>
            {
                self.look
            }
            look => look.on_a_blank(),
        };
        let is_unseen = is_blank && look.is_plain();
        if is_unseen && !has_cursor {
            // They may stay inside the open style only if that does not show on them.
            if !self.look.on_a_blank().is_plain() {
                self.close();
            }
            self.blanks += 1;
            return;
        }
        if look != self.look {
            self.close();
        }
        self.text += &" ".repeat(std::mem::take(&mut self.blanks));
        if has_cursor {
            self.text += "{cursor}";
        }
        if look != self.look {
            self.text.extend(["{", &look.words(), "}"]);
            self.look = look;
        }
        if is_unseen {
            self.blanks = 1;
        } else {
            self.text += &cell.text().replace('{', "{{");
        }
    }

    fn close(&mut self) {
        if !std::mem::take(&mut self.look).is_plain() {
            self.text += "{/}";
        }
    }
}
