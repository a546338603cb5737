//! Copy mode and the other modes that cover a pane.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::{Command, Operate, escape, refuse_if};
use crate::record::declare::row;

/// How many rows of a pane in view mode an error quotes, at most.
const QUOTED_ROWS: u32 = 4;

row! {
    /// A pane's mode, and the row that the mode's cursor is on.
    ModeRow {
        mode: Text = "pane_mode",
        text: Text = "copy_cursor_line",
        x: Option<u32> = "copy_cursor_x",
        y: Option<u32> = "copy_cursor_y",
        height: u32 = "pane_height",
    }
}

/// Something to do in copy mode; see [`Pane::copy_action`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CopyAction {
    /// Moves to the next place that has this text.
    SearchForward(Text),
    /// Moves to the previous place that has this text.
    SearchBackward(Text),
    /// Moves up a row.
    CursorUp,
    /// Moves down a row.
    CursorDown,
    /// Moves left a cell.
    CursorLeft,
    /// Moves right a cell.
    CursorRight,
    /// Moves to the start of the next word.
    NextWord,
    /// Moves to the end of a word.
    NextWordEnd,
    /// Moves back to the start of a word.
    PreviousWord,
    /// Moves to the start of the line.
    StartOfLine,
    /// Moves to the end of the line.
    EndOfLine,
    /// Scrolls back a page.
    PageUp,
    /// Scrolls forward a page.
    PageDown,
    /// Moves to the oldest row.
    HistoryTop,
    /// Moves to the newest row.
    HistoryBottom,
    /// Repeats the last search.
    SearchAgain,
    /// Repeats the last search the other way.
    SearchReverse,
    /// Starts a selection at the cursor.
    BeginSelection,
    /// Selects the word at the cursor.
    SelectWord,
    /// Selects the line at the cursor.
    SelectLine,
    /// Switches between selecting lines and a rectangle.
    ToggleRectangle,
    /// Drops the selection.
    ClearSelection,
    /// Copies the selection to a new buffer.
    CopySelection,
    /// Copies the selection and leaves copy mode.
    CopySelectionAndLeave,
}

impl CopyAction {
    /// tmux's name for the action.
    fn name(&self) -> &'static str {
        match self {
            Self::SearchForward(_) => "search-forward-text",
            Self::SearchBackward(_) => "search-backward-text",
            Self::CursorUp => "cursor-up",
            Self::CursorDown => "cursor-down",
            Self::CursorLeft => "cursor-left",
            Self::CursorRight => "cursor-right",
            Self::NextWord => "next-word",
            Self::NextWordEnd => "next-word-end",
            Self::PreviousWord => "previous-word",
            Self::StartOfLine => "start-of-line",
            Self::EndOfLine => "end-of-line",
            Self::PageUp => "page-up",
            Self::PageDown => "page-down",
            Self::HistoryTop => "history-top",
            Self::HistoryBottom => "history-bottom",
            Self::SearchAgain => "search-again",
            Self::SearchReverse => "search-reverse",
            Self::BeginSelection => "begin-selection",
            Self::SelectWord => "select-word",
            Self::SelectLine => "select-line",
            Self::ToggleRectangle => "rectangle-toggle",
            Self::ClearSelection => "clear-selection",
            Self::CopySelection => "copy-selection",
            Self::CopySelectionAndLeave => "copy-selection-and-cancel",
        }
    }

    fn search_text(&self) -> Option<&Text> {
        match self {
            Self::SearchForward(text) | Self::SearchBackward(text) => Some(text),
            _ => None,
        }
    }
}

/// One of tmux's interactive lists; see [`Pane::choose`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Chooser {
    /// The tree of sessions, windows and panes.
    #[doc(alias = "choose-tree")]
    Tree,
    /// The tree, folded to its sessions.
    Sessions,
    /// The tree, folded to its windows.
    Windows,
    /// Attached clients. With none, tmux shows nothing.
    #[doc(alias = "choose-client")]
    Clients,
    /// Paste buffers. With none, tmux shows nothing.
    #[doc(alias = "choose-buffer")]
    Buffers,
}

impl Pane {
    /// Puts the pane in copy mode, in which its history can be scrolled, searched and copied. The
    /// pane takes no input until it leaves the mode; see [`leave_mode`](Self::leave_mode).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.copy_mode()?;
    /// assert_eq!(pane.info()?.mode, Some("copy-mode".into()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "copy-mode")]
    pub fn copy_mode(&self) -> Result<()> {
        self.daemon.run(self.command("copy-mode"))
    }

    /// Moves, searches, selects or copies in a pane that is in copy mode.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// # let program = tmuxkit::NewSession::new().shell("echo error: disk full; read line");
    /// # let pane = server.new_session(program)?.pane;
    /// # pane.wait_for_text("disk full", timeout)?;
    /// use tmuxkit::CopyAction;
    ///
    /// pane.copy_mode()?;
    /// pane.copy_action(CopyAction::SearchBackward("error".into()))?;
    /// pane.copy_action(CopyAction::SelectLine)?;
    /// pane.copy_action(CopyAction::CopySelectionAndLeave)?;
    ///
    /// let newest = &server.buffers().list()?[0];
    /// assert_eq!(server.buffers().get(&newest.name)?.trim(), "error: disk full");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if the pane is not in copy mode.
    #[doc(alias = "send-keys -X")]
    pub fn copy_action(&self, action: CopyAction) -> Result<()> {
        self.operate(|pane| {
            let mut command = pane.send_keys_command()?.arg("-X").operand(action.name());
            if let Some(text) = action.search_text() {
                let takes_flags = pane.daemon.has(Since::COPY_ACTION_FLAGS)?;
                command = command.flag("--", takes_flags).arg(text);
            }
            pane.daemon.run(command)
        })
    }

    /// Shows a clock in the pane.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.clock_mode()?;
    /// assert_eq!(pane.info()?.mode, Some("clock-mode".into()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "clock-mode")]
    pub fn clock_mode(&self) -> Result<()> {
        self.daemon.run(self.command("clock-mode"))
    }

    /// Shows an interactive list in the pane, for whoever is attached to choose from.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.choose(tmuxkit::Chooser::Sessions)?;
    /// assert_eq!(pane.info()?.mode, Some("tree-mode".into()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn choose(&self, chooser: Chooser) -> Result<()> {
        self.daemon.run(match chooser {
            Chooser::Tree => self.command("choose-tree"),
            Chooser::Sessions => self.command("choose-tree").arg("-s"),
            Chooser::Windows => self.command("choose-tree").arg("-w"),
            Chooser::Clients => self.command("choose-client"),
            Chooser::Buffers => self.command("choose-buffer"),
        })
    }

    /// Shows [the tree](Chooser::Tree) in the pane, narrowed to the windows whose name, title or
    /// screen has `text`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.new_window("logs")?;
    /// work.pane.find_window("logs")?;
    /// assert_eq!(work.pane.info()?.mode, Some("tree-mode".into()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) if `text` has `#[`.
    #[doc(alias = "find-window")]
    pub fn find_window(&self, text: impl AsRef<OsStr>) -> Result<()> {
        // tmux pastes the text into a pattern inside a format.
        let pattern = escape::pattern(text.as_ref().as_bytes());
        let operand = escape::operand(&pattern).ok_or_else(|| {
            Error::invalid("search text", "tmux cannot search for a NUL byte or `#[`")
        })?;
        let find = self
            .command("find-window")
            .operand(OsStr::from_bytes(&operand));
        self.daemon.run(find)
    }

    /// Takes the pane out of copy mode and every other mode. Nothing happens if it is in none.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.copy_mode()?;
    /// pane.leave_mode()?;
    /// assert_eq!(pane.info()?.mode, None);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn leave_mode(&self) -> Result<()> {
        self.daemon.run(self.command("copy-mode").arg("-q"))
    }

    /// Starts a `send-keys` that acts for the caller, and not for whoever is attached.
    pub(crate) fn send_keys_command(&self) -> Result<Command> {
        // Given a client that does not exist, tmux goes on with none.
        let nobody = self
            .daemon
            .has(Since::KEYS_OBEY_CLIENT)?
            .then_some("nobody");
        Ok(self.command("send-keys").opt("-c", nobody))
    }

    /// The error for a pane that takes no input because it is in a mode. tmux reports a fault in
    /// its config file only by showing it in view mode, so the error quotes what that mode shows.
    pub(crate) fn busy_in_mode(&self) -> Error {
        let state = match self.viewed() {
            Ok(Some(text)) => format!(
                "it is in view mode, where tmux shows faults in its config file or a command's \
                 output, and it shows {text:?}"
            ),
            // The pane is busy whether or not more can be learned.
            Ok(None) | Err(_) => "it is in copy mode or another mode".into(),
        };
        self.busy(format!("{state}; call `leave_mode` first"))
    }

    /// The start of what the pane shows, if it is in view mode.
    fn viewed(&self) -> Result<Option<String>> {
        let first: ModeRow = self.read()?;
        if first.mode != "view-mode" {
            return Ok(None);
        }
        let row = first.text.as_bytes();
        if first.x != Some(0) || first.y != Some(0) {
            return Ok(Some(row.to_str_lossy().into()));
        }
        // tmux draws the position, such as `[0/0]`, over the end of the top row.
        let uncovered = row.rsplit_once_str("[").map_or(row, |(text, _)| text);
        let mut text = uncovered.trim_ascii_end().to_str_lossy().into_owned();
        if !uncovered.ends_with(b"  ") {
            text.push_str("...");
            for row in self.rows_below_top(first.height.min(QUOTED_ROWS))? {
                text.push_str(&row.text.to_string());
            }
        }
        Ok(Some(text))
    }

    /// Reads view mode's rows from the second to row number `end`. tmux tells only the cursor's
    /// row, so the cursor goes down and back to the top within one invocation.
    fn rows_below_top(&self, end: u32) -> Result<Vec<ModeRow>> {
        let action = self.send_keys_command()?.arg("-X");
        let left = variable("pane_mode").differs_from("view-mode");
        let left = refuse_if(left, || self.busy("its mode changed"));
        let mut call = self.call().guard(left.on(self.target()));
        for _ in 1..end {
            call = call
                .then(action.clone().arg("cursor-down"))
                .show::<ModeRow>(&self.target());
        }
        call.then(action.arg("top-line")).rows()?.all()
    }
}
