//! Copy mode and the other modes that cover a pane.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::escape;

macro_rules! copy_actions {
    ($($(#[$doc:meta])* $action:ident = $name:literal,)*) => {
        /// Something to do in copy mode; see [`Pane::copy_action`].
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum CopyAction {
            /// Moves to the next place that has this text.
            SearchForward(Text),
            /// Moves to the previous place that has this text.
            SearchBackward(Text),
            $($(#[$doc])* $action,)*
        }

        impl CopyAction {
            fn words(&self) -> (&'static str, Option<&Text>) {
                match self {
                    Self::SearchForward(text) => ("search-forward-text", Some(text)),
                    Self::SearchBackward(text) => ("search-backward-text", Some(text)),
                    $(Self::$action => ($name, None),)*
                }
            }
        }
    };
}

copy_actions! {
    /// Moves up a row.
    CursorUp = "cursor-up",
    /// Moves down a row.
    CursorDown = "cursor-down",
    /// Moves left a cell.
    CursorLeft = "cursor-left",
    /// Moves right a cell.
    CursorRight = "cursor-right",
    /// Moves to the start of the next word.
    NextWord = "next-word",
    /// Moves to the end of a word.
    NextWordEnd = "next-word-end",
    /// Moves back to the start of a word.
    PreviousWord = "previous-word",
    /// Moves to the start of the line.
    StartOfLine = "start-of-line",
    /// Moves to the end of the line.
    EndOfLine = "end-of-line",
    /// Scrolls back a page.
    PageUp = "page-up",
    /// Scrolls on a page.
    PageDown = "page-down",
    /// Moves to the oldest row.
    HistoryTop = "history-top",
    /// Moves to the newest row.
    HistoryBottom = "history-bottom",
    /// Repeats the last search.
    SearchAgain = "search-again",
    /// Repeats the last search the other way.
    SearchReverse = "search-reverse",
    /// Starts a selection at the cursor.
    BeginSelection = "begin-selection",
    /// Selects the word at the cursor.
    SelectWord = "select-word",
    /// Selects the line at the cursor.
    SelectLine = "select-line",
    /// Switches between selecting lines and a rectangle.
    ToggleRectangle = "rectangle-toggle",
    /// Drops the selection.
    ClearSelection = "clear-selection",
    /// Copies the selection to a new buffer.
    CopySelection = "copy-selection",
    /// Copies it and leaves copy mode.
    CopySelectionAndLeave = "copy-selection-and-cancel",
}

/// One of tmux's interactive lists; see [`Pane::choose`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Chooser {
    /// Sessions, windows and panes.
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
    /// Puts it in copy mode. It takes no input until [`leave_mode`](Self::leave_mode).
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "copy-mode")]
    pub fn copy_mode(&self) -> Result<()> {
        self.daemon.run(self.command("copy-mode"))
    }

    /// Moves, searches, selects or copies in copy mode.
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if the pane is not in copy mode.
    #[doc(alias = "send-keys -X")]
    pub fn copy_action(&self, action: CopyAction) -> Result<()> {
        let (name, text) = action.words();
        let ends_flags = text.is_some() && self.daemon.has(Since::COPY_ACTION_FLAGS)?;
        self.daemon.run(
            self.command("send-keys")
                .arg("-X")
                .operand(name)
                .flag("--", ends_flags)
                .args(text),
        )
    }

    /// Shows a clock in it.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "clock-mode")]
    pub fn clock_mode(&self) -> Result<()> {
        self.daemon.run(self.command("clock-mode"))
    }

    /// Shows an interactive list in it, for whoever is attached.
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

    /// Shows the tree in it, narrowed to windows whose name, title or screen has `text`.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) if `text` has `#[`.
    #[doc(alias = "find-window")]
    pub fn find_window(&self, text: impl AsRef<OsStr>) -> Result<()> {
        // tmux pastes the text into a pattern inside a format.
        let operand = escape::operand(&escape::pattern(text.as_ref().as_bytes()));
        let operand = operand.ok_or_else(|| {
            Error::invalid("search text", "tmux cannot search for a NUL byte or `#[`")
        })?;
        self.daemon.run(
            self.command("find-window")
                .operand(OsStr::from_bytes(&operand)),
        )
    }

    /// Leaves copy mode and every other mode. It does nothing if the pane is in none.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn leave_mode(&self) -> Result<()> {
        self.daemon.run(self.command("copy-mode").arg("-q"))
    }
}
