//! Copy mode and the other modes that cover a pane.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::escape;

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
        let mut command = self.command("send-keys").arg("-X").operand(action.name());
        if let Some(text) = action.search_text() {
            let takes_flags = self.daemon.has(Since::COPY_ACTION_FLAGS)?;
            command = command.flag("--", takes_flags).arg(text);
        }
        self.daemon.run(command)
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
}
