//! tmux releases, and the one table of what differs between them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::id::digits;

type Number = (u32, u32, u8);

/// A tmux release, such as `3.3a`.
///
/// `next-3.8` and `3.8-rc1` compare equal to `3.8`. `master` is newer than every release, and
/// `openbsd-7.8` counts as the release of about its date.
#[derive(Clone)]
pub struct Version {
    number: Number,
    text: Box<str>,
}

/// Something that not every supported release does: what it is, and the first release with it.
#[derive(Clone, Copy)]
pub(crate) struct Since(&'static str, Number);

impl Since {
    /// Older releases lack `-N`, pane options and most of the format language.
    pub const BASE: Self = Self("tmuxkit", (3, 2, b'a'));
    /// 3.2a's `display-message -c` takes no argument.
    pub const MESSAGE_TO_CLIENT: Self = Self("a message to one of several clients", (3, 3, 0));
    /// 3.2a's prompts return at once and never report that they were dismissed.
    pub const PROMPT_ANSWER: Self = Self("reading the answer to a prompt", (3, 3, 0));
    pub const PROMPT_HISTORY: Self = Self("prompt history", (3, 3, 0));
    pub const ACCESS_LIST: Self = Self("the access list", (3, 3, 0));
    pub const POPUP_DETAILS: Self = Self("a popup's title or environment", (3, 3, 0));
    /// From here `capture-pane -N` pads rows unless given `-T`.
    pub const CAPTURE_TRIM: Self = Self("capture-pane -T", (3, 4, 0));
    /// From here to `EXACT_OUTPUT`, printed control and invalid bytes are escaped irreversibly.
    pub const ESCAPED_OUTPUT: Self = Self("escaped output", (3, 4, 0));
    /// From here to `ZOOMED_KILL_FIXED`, destroying a zoomed window uses it after it is freed.
    pub const ZOOMED_KILL_BROKEN: Self = Self("unzooming before a kill", (3, 4, 0));
    pub const ZOOMED_KILL_FIXED: Self = Self("killing a zoomed window", (3, 5, 0));
    pub const MIRRORED_LAYOUTS: Self = Self("a mirrored layout", (3, 5, 0));
    pub const EXACT_OUTPUT: Self = Self("exact output", (3, 6, 0));
    pub const MESSAGES_ALONE: Self =
        Self("reading the message log with no client attached", (3, 6, 0));
    /// From here an action in copy mode takes flags, so text for it must follow `--`.
    pub const COPY_ACTION_FLAGS: Self = Self("flags for copy mode actions", (3, 6, 0));
    /// From here `paste-buffer` makes control bytes visible unless given `-S`.
    pub const PASTE_RAW: Self = Self("paste-buffer -S", (3, 7, 0));
    pub const FLOATING_PANES: Self = Self("a floating pane", (3, 7, 0));
    /// From here to `BREAK_FIXED`, `break-pane` without `-n` kills the daemon.
    pub const BREAK_BROKEN: Self = Self("break-pane needing -n", (3, 7, 0));
    pub const BREAK_FIXED: Self = Self("break-pane without -n", (3, 7, b'a'));
    /// Before this, attaching a control client or losing one with output queued kills the daemon.
    pub const CONTROL_USABLE: Self = Self("watching a pane that already has a pipe", (3, 7, 0));
    /// Before this, any control client makes the daemon die when a session changes its current
    /// window and is destroyed in the same instant.
    pub const CONTROL_SAFE: Self =
        Self("safely watching a pane that already has a pipe", (3, 8, 0));
    /// Before this, tmux counts floating panes among the tiled ones, and later hangs or dies of it.
    pub const REARRANGING_FLOATS: Self =
        Self("rearranging a window that has a floating pane", (3, 8, 0));
    /// From `FLOATING_PANES` to here, drawing a mode past the window's old width loops for ever.
    pub const WIDENING_MODES: Self = Self(
        "widening a split window while a pane is in a mode",
        (3, 8, 0),
    );
    pub const OPAQUE_LAYOUTS: Self = Self(
        "applying a layout that is JSON or has floating panes",
        (3, 8, 0),
    );
}

/// As a pattern, the releases that die making a window while `window-size` is `manual` globally.
pub(crate) const DIES_OF_MANUAL_SIZE: &str = "*3.[3-6]*";

/// The one release that gives a new session's first window 80 by 23 cells, whatever was asked for.
pub(crate) const IGNORES_SIZE: &str = "3.2a";

impl Version {
    pub(crate) fn has(&self, since: Since) -> bool {
        self.number >= since.1
    }

    pub(crate) fn require(&self, since: Since) -> Result<()> {
        if self.has(since) {
            Ok(())
        } else {
            Err(self.lacks(since))
        }
    }

    pub(crate) fn lacks(&self, Since(what, number): Since) -> Error {
        let (major, minor, patch) = number;
        let mut text = format!("{major}.{minor}");
        text.extend((patch != 0).then_some(char::from(patch)));
        Error::Unsupported {
            what,
            needs: Self {
                number,
                text: text.into(),
            },
            found: self.clone(),
        }
    }
}

fn number(text: &str) -> Option<Number> {
    /// OpenBSD's own tmux is numbered after the system. These go by the dates of the two.
    const OPENBSD: [(Number, Number); 5] = [
        ((7, 9, 0), (3, 7, b'b')),
        ((7, 8, 0), (3, 6, 0)),
        ((7, 6, 0), (3, 5, 0)),
        ((7, 5, 0), (3, 4, 0)),
        ((7, 1, 0), (3, 3, 0)),
    ];
    if text == "master" {
        return Some((u32::MAX, 0, 0));
    }
    if let Some(system) = text
        .strip_prefix("openbsd-")
        .filter(|system| system.starts_with(char::is_numeric))
    {
        let system = number(system)?;
        return Some(
            OPENBSD
                .iter()
                .find(|(first, _)| system >= *first)
                .map_or(Since::BASE.1, |(_, release)| *release),
        );
    }
    let (major, rest) = text.strip_prefix("next-").unwrap_or(text).split_once('.')?;
    let (minor, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let patch = rest
        .bytes()
        .next()
        .filter(u8::is_ascii_lowercase)
        .unwrap_or(0);
    Some((digits(major.as_bytes())?, digits(minor.as_bytes())?, patch))
}

impl FromStr for Version {
    type Err = Error;

    /// Reads `3.3a`, or the `tmux 3.3a` that `tmux -V` prints.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().trim_start_matches("tmux ");
        let number = number(text)
            .ok_or_else(|| Error::invalid("version", format!("{text:?} is not a tmux version")))?;
        Ok(Self {
            number,
            text: text.into(),
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Version {}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.number.cmp(&other.number)
    }
}
