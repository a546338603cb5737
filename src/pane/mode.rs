//! Copy mode and the other modes that cover a pane.

use std::ffi::OsStr;

use super::Pane;
use crate::error::{Error, Result};

/// One of tmux's interactive lists; see [`Pane::choose`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Chooser {
    /// Sessions, windows and panes.
    #[doc(alias = "choose-tree", alias = "find-window")]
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
    /// Options and key bindings.
    #[doc(alias = "customize-mode")]
    Options,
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

    /// Runs one of copy mode's actions, such as `["history-top"]` or `["search-backward-text", "error"]`.
    ///
    /// tmux ignores an action that it does not know.
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if the pane is not in copy mode.
    pub fn copy_action(&self, action: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
        let mut words = action.into_iter();
        let name = words.next().ok_or_else(|| Error::invalid("copy mode action", "it is empty"))?;
        self.daemon.run(self.command("send-keys").arg("-X").operand(name).args(words))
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
            Chooser::Options => self.command("customize-mode"),
        })
    }

    /// Shows the tree in it, narrowed to windows whose name, title or screen has `text`.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) if `text` has `#[`.
    #[doc(alias = "find-window")]
    pub fn find_window(&self, text: impl AsRef<OsStr>) -> Result<()> {
        use std::os::unix::ffi::OsStrExt;

        use crate::command::escape;
        // tmux pastes the text into a pattern inside a format.
        let operand = escape::operand(&escape::pattern(text.as_ref().as_bytes()));
        let operand =
            operand.ok_or_else(|| Error::invalid("search text", "tmux cannot search for a NUL byte or `#[`"))?;
        self.daemon.run(self.command("find-window").operand(OsStr::from_bytes(&operand)))
    }

    /// Leaves copy mode and every other mode. It does nothing if the pane is in none.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn leave_mode(&self) -> Result<()> {
        self.daemon.run(self.command("copy-mode").arg("-q"))
    }
}
