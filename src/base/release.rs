//! The one table of what differs between tmux releases.

use std::ops::Range;

use super::error::{Error, Result};
use super::version::{Number, OLDEST, Version};

/// Something that not every supported release does: what it is, and the first release with it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Since {
    what: &'static str,
    first: Number,
    /// The first OpenBSD with it, where that is not the one that counts as `first`.
    openbsd: Option<Number>,
}

impl Since {
    const fn new(what: &'static str, first: Number) -> Self {
        Self {
            what,
            first,
            openbsd: None,
        }
    }

    /// The mending of a crash that no release has been seen to mend. No version has it.
    const fn awaited(what: &'static str) -> Self {
        Self::new(what, Number::NEVER)
    }

    /// OpenBSD ships tmux as it stands twice a year, so it gains things between tmux's releases.
    const fn in_openbsd(mut self, major: u32, minor: u32) -> Self {
        self.openbsd = Some(Number::new(major, minor));
        self
    }

    /// Older releases lack `-N`, pane options and most of the format language.
    pub const BASE: Self = Self::new("tmuxkit", OLDEST);
    /// 3.2a's `display-message -c` takes no argument.
    pub const MESSAGE_TO_CLIENT: Self =
        Self::new("a message to one of several clients", Number::new(3, 3));
    /// 3.2a's prompts return at once and never report that they were dismissed.
    pub const PROMPT_ANSWER: Self = Self::new("reading the answer to a prompt", Number::new(3, 3));
    /// On 3.2a, `show-options -q` with a missing target stops its invocation without a word.
    pub const QUIET_SHOW: Self = Self::new("show-options -q", Number::new(3, 3));
    /// From here a user option can be fired as a hook.
    pub const USER_HOOKS: Self = Self::new("a hook of the user's own", Number::new(3, 3));
    /// From here `window-linked` and `window-unlinked` are a session's hooks, and not a window's.
    pub const SESSIONS_HOOK_LINKS: Self = Self::new("link hooks in sessions", Number::new(3, 3));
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
    /// From here the character after a zero-width joiner shares the joiner's cell.
    pub const JOINED_EMOJI: Self = Self::new("joined emoji", Number::new(3, 3));
    /// From here a skin tone or a flag's letter shares a cell only with what it belongs to.
    pub const FITTING_MODIFIERS: Self = Self::new("fitting modifiers", Number::new(3, 6));
    /// From here two flags in a row do not share a cell.
    pub const FLAGS_IN_PAIRS: Self = Self::new("flags in pairs", Number::new(3, 7));
    /// With a newer ncurses, 3.2a dies of writing to a terminal's clipboard.
    pub const CLIPBOARD: Self = Self::new("setting the clipboard", Number::new(3, 3));
    pub const PROMPT_HISTORY: Self = Self::new("prompt history", Number::new(3, 3));
    pub const ACCESS_LIST: Self = Self::new("the access list", Number::new(3, 3)).in_openbsd(7, 2);
    /// 3.2a does not tell the directory in which it would respawn a pane.
    pub const START_PATH: Self = Self::new("pane_start_path", Number::new(3, 3)).in_openbsd(7, 2);
    /// From here `resize-pane -y` allows for the row that `pane-border-status` takes.
    pub const RESIZE_PAST_STATUS: Self = Self::new("resizing past a status", Number::new(3, 3));
    pub const POPUP_DETAILS: Self =
        Self::new("a popup's title, border or environment", Number::new(3, 3));
    /// Before this, a prompt's answer is put into its command twice. The second time it replaces
    /// any `%2` or `%%` in the answer itself, unquoted, so what is typed can run as commands.
    pub const ANSWERS_ONCE: Self =
        Self::new("one pass over a prompt's command", Number::new(3, 4)).in_openbsd(7, 3);
    /// From here a format can tell of every client, and not only of the one that was used last.
    pub const CLIENT_LOOPS: Self = Self::new("a loop over clients", Number::new(3, 4));
    /// From here the repeat count of `send-keys` is a format, and so can be its guard.
    pub const KEYS_GUARD_THEMSELVES: Self =
        Self::new("a format as a repeat count", Number::new(3, 4)).in_openbsd(7, 3);
    /// From here `capture-pane -N` pads rows unless given `-T`.
    pub const CAPTURE_TRIM: Self = Self::new("capture-pane -T", Number::new(3, 4)).in_openbsd(7, 3);
    /// From here to `EXACT_OUTPUT`, printed control and invalid bytes are escaped irreversibly.
    pub const ESCAPED_OUTPUT: Self =
        Self::new("escaped output", Number::new(3, 4)).in_openbsd(7, 3);
    /// From here to `ZOOMED_KILL_FIXED`, destroying a zoomed window uses it after it is freed.
    pub const ZOOMED_KILL_BROKEN: Self = Self::new("unzooming before a kill", Number::new(3, 4));
    pub const ZOOMED_KILL_FIXED: Self = Self::new("killing a zoomed window", Number::new(3, 5));
    pub const MIRRORED_LAYOUTS: Self = Self::new("a mirrored layout", Number::new(3, 5));
    pub const EXACT_OUTPUT: Self = Self::new("exact output", Number::new(3, 6));
    /// From here files can be sourced from one another only 50 deep.
    pub const SOURCE_DEPTH: Self =
        Self::new("a limit on sourcing", Number::new(3, 6)).in_openbsd(7, 7);
    pub const MESSAGES_ALONE: Self = Self::new(
        "reading the message log with no client attached",
        Number::new(3, 6),
    )
    .in_openbsd(7, 9);
    /// From here an action in copy mode takes flags, so text for it must follow `--`.
    pub const COPY_ACTION_FLAGS: Self =
        Self::new("flags for copy mode actions", Number::new(3, 6)).in_openbsd(7, 7);
    /// From here `paste-buffer` makes control bytes visible unless given `-S`.
    pub const PASTE_RAW: Self = Self::new("paste-buffer -S", Number::new(3, 7));
    /// From here a format stops expanding after 100 ms of wall time, and the rest of it is empty.
    pub const FORMAT_TIME_LIMIT: Self = Self::new("a time limit on formats", Number::new(3, 7));
    pub const FLOATING_PANES: Self =
        Self::new("a floating pane", Number::new(3, 7)).in_openbsd(8, 0);
    /// From here each backslash in a pane's title is stored doubled.
    pub const ESCAPED_TITLES: Self = Self::new("escaped titles", Number::new(3, 7));
    /// From here a daemon whose own directory has been removed starts every program in that one.
    pub const NEEDS_OWN_DIR: Self = Self::new("changing directory first", Number::new(3, 7));
    /// From here to `BREAK_FIXED`, `break-pane` without `-n` kills the daemon.
    pub const BREAK_BROKEN: Self = Self::new("break-pane needing -n", Number::new(3, 7));
    pub const BREAK_FIXED: Self =
        Self::new("break-pane without -n", Number::new(3, 7).lettered('a'));
    /// Before this, attaching a control client or losing one with output queued kills the daemon.
    pub const CONTROL_USABLE: Self =
        Self::new("watching a pane that already has a pipe", Number::new(3, 7)).in_openbsd(8, 0);
    /// Before this, any control client makes the daemon die when a session changes its current
    /// window and is destroyed in the same instant. The fix is older than any `next-3.8`.
    pub const CONTROL_SAFE: Self = Self::new(
        "safely watching a pane that already has a pipe",
        Number::new(3, 8),
    );
    /// Until this, tmux counts floating panes among the tiled ones, and later hangs or dies of it.
    pub const REARRANGING_FLOATS: Self =
        Self::awaited("rearranging a window that has a floating pane");
    /// From here to `SPLITTING_FLOATS`, splitting near a floating pane can give a pane no cells,
    /// which kills the daemon.
    pub const SPLITTING_FLOATS_BROKEN: Self = Self::new("splitting floats", Number::new(3, 8));
    pub const SPLITTING_FLOATS: Self = Self::awaited("splitting a window that has a floating pane");
    /// From `FLOATING_PANES` to this, drawing a mode past the window's old width loops for ever.
    pub const WIDENING_MODES: Self =
        Self::awaited("widening a split window while a pane is in a mode");
    /// From here to `ZOOM_FIXED`, destroying a zoomed window kills the daemon again, and so does
    /// resizing a pane that a zoom hides.
    pub const ZOOM_BROKEN: Self = Self::new("unzooming first", Number::new(3, 8));
    pub const ZOOM_FIXED: Self = Self::awaited("changing a zoomed window");
    /// From here to `EMPTYING_GROUPS`, taking the last window from a group of sessions is fatal.
    pub const EMPTY_GROUPS_BROKEN: Self = Self::new("events for groups", Number::new(3, 8));
    pub const EMPTYING_GROUPS: Self = Self::awaited("taking a session group's last window");
    /// From here a menu belongs to a window, and `display-menu` does not wait for it to close.
    pub const WINDOW_MENUS: Self = Self::new("menus in windows", Number::new(3, 8));
    /// From here tmux may put a prompt's answer into its command after it has parsed that, as its
    /// `command_parser` branch does under the same version. The quoting of `%%%` then stays in the
    /// answer, and `%1` gives it whole.
    pub const LATE_ANSWERS: Self = Self::new("answers after parsing", Number::new(3, 8));
    /// From here `display-panes` is a mode of a pane, and takes no client.
    pub const PANE_NUMBERS_MODE: Self = Self::new("display-panes as a mode", Number::new(3, 8));
    pub const OPAQUE_LAYOUTS: Self = Self::new(
        "applying a layout that is JSON or has floating panes",
        Number::new(3, 8),
    );
}

/// As patterns, the releases that die making a window while `window-size` is `manual` globally.
pub(crate) const DIES_OF_MANUAL_SIZE: [&str; 3] = ["*3.[3-6]*", "next-3.7", "openbsd-7.[0-8]"];

/// As patterns, the releases that have the hook `after-queue`, which tmux itself never fires.
pub(crate) const HAS_QUEUE_HOOK: [&str; 2] = ["*3.[2-7]*", "openbsd-[67].*"];

/// The one release that rejects `.` and `:` in a window's name, and ignores an empty title.
pub(crate) const STRICT_ABOUT_NAMES: &str = "3.7";

/// The one release that gives a new session's first window 80 by 23 cells, whatever was asked for.
pub(crate) const IGNORES_SIZE: &str = "3.2a";

impl Version {
    pub(crate) fn has(&self, since: Since) -> bool {
        match self.openbsd().zip(since.openbsd) {
            Some((system, first)) => system >= first,
            None => self.number() >= since.first,
        }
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

    /// The error for a call that needs `since`. For what is awaited, it names the earliest release
    /// that could have it.
    pub(crate) fn lacks(&self, since: Since) -> Error {
        let needs = if since.first == Number::NEVER {
            self.next_release()
        } else {
            Self::from_number(since.first)
        };
        Error::Unsupported {
            what: since.what,
            needs,
            found: self.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(name: &str) -> Version {
        Version::from_name(name).expect("the test's versions are well formed")
    }

    #[test]
    fn no_version_is_trusted_to_mend_a_crash() {
        for name in ["3.7c", "next-3.8", "3.8", "4.0", "openbsd-8.0", "master"] {
            assert!(!version(name).has(Since::REARRANGING_FLOATS), "{name}");
        }
        let error = version("next-3.8").lacks(Since::WIDENING_MODES);
        assert!(error.to_string().contains("needs tmux 3.9"), "{error}");
    }

    #[test]
    fn openbsd_gains_things_between_releases() {
        for (since, last_without, first_with) in [
            (Since::ACCESS_LIST, "openbsd-7.1", "openbsd-7.2"),
            (Since::CAPTURE_TRIM, "openbsd-7.2", "openbsd-7.3"),
            (Since::MIRRORED_LAYOUTS, "openbsd-7.5", "openbsd-7.6"),
            (Since::COPY_ACTION_FLAGS, "openbsd-7.6", "openbsd-7.7"),
            (Since::MESSAGES_ALONE, "openbsd-7.8", "openbsd-7.9"),
            (Since::FLOATING_PANES, "openbsd-7.9", "openbsd-8.0"),
        ] {
            assert!(!version(last_without).has(since), "{}", since.what);
            assert!(version(first_with).has(since), "{}", since.what);
        }
    }
}
