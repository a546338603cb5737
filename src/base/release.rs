//! The one table of what differs between tmux releases.

use std::ops::Range;

use super::error::{Error, Result};
use super::version::{Number, OLDEST, Version};

/// Something that not every supported release does: what it is, and the first release with it.
#[derive(Clone, Copy)]
pub(crate) struct Since {
    what: &'static str,
    first: Number,
}

impl Since {
    const fn new(what: &'static str, first: Number) -> Self {
        Self { what, first }
    }

    /// Older releases lack `-N`, pane options and most of the format language.
    pub const BASE: Self = Self::new("tmuxkit", OLDEST);
    /// 3.2a's `display-message -c` takes no argument.
    pub const MESSAGE_TO_CLIENT: Self =
        Self::new("a message to one of several clients", Number::new(3, 3));
    /// 3.2a's prompts return at once and never report that they were dismissed.
    pub const PROMPT_ANSWER: Self = Self::new("reading the answer to a prompt", Number::new(3, 3));
    /// From here a user option can be fired as a hook.
    pub const USER_HOOKS: Self = Self::new("a hook of the user's own", Number::new(3, 3));
    /// From here a format gives all the entries of an array option, and not an empty text.
    pub const ARRAYS_IN_FORMATS: Self =
        Self::new("arrays in formats", Number::new(3, 5).lettered('a'));
    /// From here `pane_key_mode` says how keys are encoded for a pane.
    pub const KEY_MODE_REPORTED: Self = Self::new("a pane's key mode", Number::new(3, 5));
    /// From here `send-keys` obeys the latest client, and does nothing if that one is read-only.
    pub const KEYS_OBEY_CLIENT: Self = Self::new("keys that obey a client", Number::new(3, 7));
    /// From here to `EMOJI_UNSPACED`, a space follows a character that a variation selector has
    /// made wide, as in `❤️`.
    pub const EMOJI_SPACED: Self = Self::new("a space after emoji", Number::new(3, 4));
    pub const EMOJI_UNSPACED: Self = Self::new("no space after emoji", Number::new(3, 5));
    pub const PROMPT_HISTORY: Self = Self::new("prompt history", Number::new(3, 3));
    pub const ACCESS_LIST: Self = Self::new("the access list", Number::new(3, 3));
    pub const POPUP_DETAILS: Self = Self::new("a popup's title or environment", Number::new(3, 3));
    /// From here `capture-pane -N` pads rows unless given `-T`.
    pub const CAPTURE_TRIM: Self = Self::new("capture-pane -T", Number::new(3, 4));
    /// From here to `EXACT_OUTPUT`, printed control and invalid bytes are escaped irreversibly.
    pub const ESCAPED_OUTPUT: Self = Self::new("escaped output", Number::new(3, 4));
    /// From here to `ZOOMED_KILL_FIXED`, destroying a zoomed window uses it after it is freed.
    pub const ZOOMED_KILL_BROKEN: Self = Self::new("unzooming before a kill", Number::new(3, 4));
    pub const ZOOMED_KILL_FIXED: Self = Self::new("killing a zoomed window", Number::new(3, 5));
    pub const MIRRORED_LAYOUTS: Self = Self::new("a mirrored layout", Number::new(3, 5));
    pub const EXACT_OUTPUT: Self = Self::new("exact output", Number::new(3, 6));
    pub const MESSAGES_ALONE: Self = Self::new(
        "reading the message log with no client attached",
        Number::new(3, 6),
    );
    /// From here an action in copy mode takes flags, so text for it must follow `--`.
    pub const COPY_ACTION_FLAGS: Self = Self::new("flags for copy mode actions", Number::new(3, 6));
    /// From here `paste-buffer` makes control bytes visible unless given `-S`.
    pub const PASTE_RAW: Self = Self::new("paste-buffer -S", Number::new(3, 7));
    /// From here a format stops expanding after 100 ms of wall time, and the rest of it is empty.
    pub const FORMAT_TIME_LIMIT: Self = Self::new("a time limit on formats", Number::new(3, 7));
    pub const FLOATING_PANES: Self = Self::new("a floating pane", Number::new(3, 7));
    /// From here to `BREAK_FIXED`, `break-pane` without `-n` kills the daemon.
    pub const BREAK_BROKEN: Self = Self::new("break-pane needing -n", Number::new(3, 7));
    pub const BREAK_FIXED: Self =
        Self::new("break-pane without -n", Number::new(3, 7).lettered('a'));
    /// Before this, attaching a control client or losing one with output queued kills the daemon.
    pub const CONTROL_USABLE: Self =
        Self::new("watching a pane that already has a pipe", Number::new(3, 7));
    /// Before this, any control client makes the daemon die when a session changes its current
    /// window and is destroyed in the same instant.
    pub const CONTROL_SAFE: Self = Self::new(
        "safely watching a pane that already has a pipe",
        Number::new(3, 8),
    );
    /// Before this, tmux counts floating panes among the tiled ones, and later hangs or dies of it.
    pub const REARRANGING_FLOATS: Self = Self::new(
        "rearranging a window that has a floating pane",
        Number::new(3, 8),
    );
    /// From `FLOATING_PANES` to here, drawing a mode past the window's old width loops for ever.
    pub const WIDENING_MODES: Self = Self::new(
        "widening a split window while a pane is in a mode",
        Number::new(3, 8),
    );
    pub const OPAQUE_LAYOUTS: Self = Self::new(
        "applying a layout that is JSON or has floating panes",
        Number::new(3, 8),
    );
}

/// As a pattern, the releases that die making a window while `window-size` is `manual` globally.
pub(crate) const DIES_OF_MANUAL_SIZE: &str = "*3.[3-6]*";

/// The one release that gives a new session's first window 80 by 23 cells, whatever was asked for.
pub(crate) const IGNORES_SIZE: &str = "3.2a";

impl Version {
    pub(crate) fn has(&self, since: Since) -> bool {
        self.number() >= since.first
    }

    /// Whether this release has the start of `releases` and lacks its end.
    pub(crate) fn is_between(&self, releases: Range<Since>) -> bool {
        self.has(releases.start) && !self.has(releases.end)
    }

    pub(crate) fn require(&self, since: Since) -> Result<()> {
        if self.has(since) {
            Ok(())
        } else {
            Err(self.lacks(since))
        }
    }

    /// The error for a call that needs `since`.
    pub(crate) fn lacks(&self, since: Since) -> Error {
        Error::Unsupported {
            what: since.what,
            needs: Self::from_number(since.first),
            found: self.clone(),
        }
    }
}
