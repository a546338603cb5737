//! Telling a program of the mouse and of focus, as its terminal would.

use std::time::Duration;

use super::Point;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::format::{plain, variable};
use crate::command::{Failure, Operate, refuse_if};
use crate::drive::{Way, after_some_input};
use crate::objects::pane::Pane;
use crate::record::declare::row;

/// The parts of the number that stands for an event.
const NO_BUTTON: u32 = 3;
const SHIFT: u32 = 4;
const ALT: u32 = 8;
const CTRL: u32 = 16;
const MOTION: u32 = 32;
const WHEEL: u32 = 64;

/// The older encodings add this to each number, and write the sum as one byte or one character.
const PRINTABLE: u32 = 32;
const LAST_IN_TWO_BYTES: u32 = 0x7ff;

/// How long a program is given to act on each part of a drag. Neovim takes all the reports that are
/// waiting to be at the place of the last.
const DRAG_PAUSE: Duration = Duration::from_millis(100);

/// A button of the mouse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Button {
    /// The left one.
    Left,
    /// The middle one.
    Middle,
    /// The right one.
    Right,
}

/// Something that is done with the mouse; see [`Pane::send_mouse`].
///
/// ```
/// use tmuxkit::{Button, Mouse, Point};
///
/// let menu = Mouse::click(Point::new(3, 10)).button(Button::Right);
/// let select = Mouse::drag(Point::new(0, 0), Point::new(0, 8)).shift();
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mouse {
    action: Action,
    at: Point,
    button: Button,
    modifiers: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Click,
    Press,
    Release,
    Drag(Point),
    Move,
    WheelUp,
    WheelDown,
}

impl Mouse {
    fn new(action: Action, at: Point) -> Self {
        Self {
            action,
            at,
            button: Button::Left,
            modifiers: 0,
        }
    }

    /// Presses the left button and lets it go.
    #[must_use]
    pub fn click(at: Point) -> Self {
        Self::new(Action::Click, at)
    }

    /// Presses the left button and keeps it down.
    #[must_use]
    pub fn press(at: Point) -> Self {
        Self::new(Action::Press, at)
    }

    /// Lets the left button go.
    #[must_use]
    pub fn release(at: Point) -> Self {
        Self::new(Action::Release, at)
    }

    /// Presses the left button, moves in one step, and lets it go. A program that has asked only
    /// for buttons is not told of the step. Each part is sent 100 ms after the program has read the
    /// one before.
    #[must_use]
    pub fn drag(from: Point, to: Point) -> Self {
        Self::new(Action::Drag(to), from)
    }

    /// Moves with no button down.
    #[must_use]
    pub fn move_to(at: Point) -> Self {
        Self::new(Action::Move, at)
    }

    /// Turns the wheel up by one step.
    #[must_use]
    pub fn wheel_up(at: Point) -> Self {
        Self::new(Action::WheelUp, at)
    }

    /// Turns the wheel down by one step.
    #[must_use]
    pub fn wheel_down(at: Point) -> Self {
        Self::new(Action::WheelDown, at)
    }

    /// Uses this button in place of the left one.
    #[must_use]
    pub fn button(self, button: Button) -> Self {
        Self { button, ..self }
    }

    /// Holds Control meanwhile.
    #[must_use]
    pub fn ctrl(self) -> Self {
        self.holding(CTRL)
    }

    /// Holds Alt, or Meta, meanwhile.
    #[must_use]
    pub fn alt(self) -> Self {
        self.holding(ALT)
    }

    /// Holds Shift meanwhile.
    #[must_use]
    pub fn shift(self) -> Self {
        self.holding(SHIFT)
    }

    fn holding(mut self, modifier: u32) -> Self {
        self.modifiers |= modifier;
        self
    }

    /// What a terminal reports of it.
    fn reports(self, tells_of_drags: bool) -> Vec<Report> {
        let button = self.button as u32;
        let down = |code, at| Report {
            code: code | self.modifiers,
            at,
            is_release: false,
        };
        let up = |at| Report {
            is_release: true,
            ..down(button, at)
        };
        let at = self.at;
        match self.action {
            Action::Click => vec![down(button, at), up(at)],
            Action::Press => vec![down(button, at)],
            Action::Release => vec![up(at)],
            Action::Drag(to) if tells_of_drags => {
                vec![down(button, at), down(MOTION | button, to), up(to)]
            }
            Action::Drag(to) => vec![down(button, at), up(to)],
            Action::Move => vec![down(MOTION | NO_BUTTON, at)],
            Action::WheelUp => vec![down(WHEEL, at)],
            Action::WheelDown => vec![down(WHEEL + 1, at)],
        }
    }
}

/// One event, as a terminal reports it.
struct Report {
    code: u32,
    at: Point,
    is_release: bool,
}

row! {
    /// What a program has asked to be told of the mouse, and how.
    Tracking {
        dead: bool = "pane_dead",
        width: u32 = "pane_width",
        height: u32 = "pane_height",
        buttons: bool = "mouse_any_flag",
        drags: bool = "mouse_button_flag",
        moves: bool = "mouse_all_flag",
        in_digits: bool = "mouse_sgr_flag",
        in_utf8: bool = "mouse_utf8_flag",
    }
}

row! {
    /// The numbers of the modes that are on. No release up to 3.7 tells them.
    PrivateModes {
        numbers: Text = "pane_private_modes",
    }
}

impl Tracking {
    fn flags(&self) -> [(&'static str, bool); 5] {
        [
            ("mouse_any_flag", self.buttons),
            ("mouse_button_flag", self.drags),
            ("mouse_all_flag", self.moves),
            ("mouse_sgr_flag", self.in_digits),
            ("mouse_utf8_flag", self.in_utf8),
        ]
    }

    fn encode(&self, report: &Report) -> Result<Vec<u8>> {
        let Point { row, column } = report.at;
        let refuse =
            |why: String| Error::invalid("point", format!("row {row}, column {column} is {why}"));
        if row >= self.height || column >= self.width {
            return Err(refuse(format!(
                "outside a pane of {}x{}",
                self.width, self.height
            )));
        }
        if self.in_digits {
            let end = if report.is_release { 'm' } else { 'M' };
            return Ok(format!("\x1b[<{};{};{}{end}", report.code, column + 1, row + 1).into());
        }
        // These encodings do not say which button was let go.
        let code = report.code | if report.is_release { NO_BUTTON } else { 0 };
        let mut bytes = b"\x1b[M".to_vec();
        for number in [code, column + 1, row + 1].map(|number| number + PRINTABLE) {
            match (u8::try_from(number), char::from_u32(number)) {
                (Ok(byte), _) if !self.in_utf8 => bytes.push(byte),
                (_, Some(letter)) if self.in_utf8 && number <= LAST_IN_TWO_BYTES => {
                    bytes.extend(letter.to_string().bytes());
                }
                _ => {
                    return Err(refuse(
                        "beyond the encoding that the program asked for".into(),
                    ));
                }
            }
        }
        Ok(bytes)
    }
}

impl Pane {
    /// Clicks the left button on a cell. Needs the `screen` feature.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// # let program = r"printf '\033[?1000h\033[?1006h Cancel OK\n'; exec cat";
    /// # let pane = server.new_session(tmuxkit::NewSession::new().shell(program))?.pane;
    /// let screen = pane.wait_for_screen(|screen| screen.find("OK").is_some(), patience)?;
    /// pane.click(screen.find("OK").unwrap())?;
    /// # pane.wait_for_text("[<0;9;1m", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_mouse`](Self::send_mouse).
    pub fn click(&self, at: Point) -> Result<()> {
        self.send_mouse(Mouse::click(at))
    }

    /// Tells the program of the mouse, in the encoding that it has asked for. tmux's own option
    /// `mouse` and its bindings play no part. Needs the `screen` feature.
    ///
    /// It reads that encoding first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// # let program = r"printf '\033[?1006h\033[?1000h'; exec cat";
    /// # let pane = server.new_session(tmuxkit::NewSession::new().shell(program))?.pane;
    /// use tmuxkit::{Mouse, Point};
    ///
    /// pane.wait_for_screen(|screen| screen.modes().mouse, patience)?;
    /// pane.send_mouse(Mouse::wheel_down(Point::new(0, 0)).ctrl())?;
    /// # pane.wait_for_text("[<81;1;1M", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text), and [`PaneBusy`](Error::PaneBusy) if the program has not
    /// asked for such events, or is a shell at its prompt. [`InvalidInput`](Error::InvalidInput)
    /// for a point outside the pane, or past the 223 cells of the oldest encoding.
    pub fn send_mouse(&self, mouse: Mouse) -> Result<()> {
        self.operate(|pane| {
            let tracking: Tracking = pane.read()?;
            if tracking.dead {
                return Err(pane.dead(Text::default()));
            }
            if !tracking.buttons {
                return Err(pane.busy("its program has not asked for the mouse"));
            }
            if mouse.action == Action::Move && !tracking.moves {
                return Err(pane.busy("its program has not asked for the mouse's movements"));
            }
            let reports = mouse.reports(tracking.drags || tracking.moves);
            let reports = reports.iter().map(|report| tracking.encode(report));
            let mut parts = reports.collect::<Result<Vec<_>>>()?;
            if !matches!(mouse.action, Action::Drag(_)) {
                parts = vec![parts.concat()];
            }
            if pane.is_at_a_prompt()? {
                let reason =
                    "its shell is at its prompt, and an earlier program has left the mouse on";
                return Err(pane.busy(reason));
            }
            let mut parts = parts.iter();
            (parts.next()).map_or(Ok(()), |part| pane.report(part, &tracking))?;
            parts.try_for_each(|part| {
                pane.let_input_settle(DRAG_PAUSE)?;
                pane.report(part, &tracking).map_err(after_some_input)
            })
        })
    }

    /// Writes `bytes`, unless the program has changed its `tracking`.
    fn report(&self, bytes: &[u8], tracking: &Tracking) -> Result<()> {
        let mut now = plain("");
        let mut before = plain("");
        for (name, is_on) in tracking.flags() {
            now = now.followed_by(variable(name));
            before = before.followed_by(u32::from(is_on));
        }
        let changed = refuse_if(now.differs_from(before), || {
            self.busy("its program has just changed how it takes the mouse")
        });
        let changed = changed.on_existing(self.target());
        self.write_after(bytes, Way::Unlogged, |call| call.guard(changed))
            .map_err(Failure::into_error)
    }

    /// Tells the program that its terminal has gained or lost the focus. Needs the `screen`
    /// feature.
    ///
    /// Up to 3.7, tmux does not say whether the program has asked for this. It is then sent in any
    /// case, and a program that has not asked reads `ESC [ I` or `ESC [ O` as keys.
    ///
    /// It reads the pane's modes first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// # let program = r"printf '\033[?1004hready'; exec cat";
    /// # let pane = server.new_session(tmuxkit::NewSession::new().shell(program))?.pane;
    /// pane.wait_for_text("ready", patience)?;
    /// pane.send_focus(false)?;
    /// # pane.wait_for_text("[O", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text), and [`PaneBusy`](Error::PaneBusy) if tmux says that the
    /// program has not asked for it.
    pub fn send_focus(&self, focused: bool) -> Result<()> {
        const FOCUS: &str = "1004";
        self.operate(|pane| {
            let modes = pane.read::<PrivateModes>()?.numbers.to_string();
            if !modes.is_empty() && !modes.split(',').any(|mode| mode == FOCUS) {
                return Err(pane.busy("its program has not asked to be told of the focus"));
            }
            pane.send_bytes(if focused { b"\x1b[I" } else { b"\x1b[O" })
        })
    }
}
