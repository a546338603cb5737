//! The hooks that a server's streams share: setting them, removing them, and checking on them.
//!
//! Ours is one command at a high index of each global hook, so the user's commands run as before.
//! tmux runs only the nearest hook of a name. A session, window or pane that has its own therefore
//! *hides* the global one, and ours with it.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::base::version::Version;
use crate::command::format::{Format, plain, variable};
use crate::command::{Command, Fields, escape};
use crate::objects::settings::EVENTS_INDEX;

/// A hook that we use.
///
/// The `after-` hooks run right after their command. The others run once its whole invocation is
/// over, when what they tell of may have gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hook {
    AfterNewSession,
    AfterNewWindow,
    AfterSplitWindow,
    ClientDetached,
    ClientSessionChanged,
    PaneDied,
    PaneModeChanged,
    SessionClosed,
    SessionCreated,
    SessionRenamed,
    SessionWindowChanged,
    WindowLayoutChanged,
    WindowLinked,
    WindowPaneChanged,
    WindowRenamed,
    WindowUnlinked,
}

/// What can have a hook of its own that hides ours.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Session,
    /// A window or a pane. A format that is expanded for a pane sees both.
    Pane,
}

#[rustfmt::skip]
const TABLE: [(Hook, &str, Level); 16] = [
    (Hook::AfterNewSession,      "after-new-session",      Level::Session),
    (Hook::AfterNewWindow,       "after-new-window",       Level::Session),
    (Hook::AfterSplitWindow,     "after-split-window",     Level::Session),
    (Hook::ClientDetached,       "client-detached",        Level::Session),
    (Hook::ClientSessionChanged, "client-session-changed", Level::Session),
    (Hook::PaneDied,             "pane-died",              Level::Pane),
    (Hook::PaneModeChanged,      "pane-mode-changed",      Level::Pane),
    (Hook::SessionClosed,        "session-closed",         Level::Session),
    (Hook::SessionCreated,       "session-created",        Level::Session),
    (Hook::SessionRenamed,       "session-renamed",        Level::Session),
    (Hook::SessionWindowChanged, "session-window-changed", Level::Session),
    (Hook::WindowLayoutChanged,  "window-layout-changed",  Level::Pane),
    (Hook::WindowLinked,         "window-linked",          Level::Session),
    (Hook::WindowPaneChanged,    "window-pane-changed",    Level::Pane),
    (Hook::WindowRenamed,        "window-renamed",         Level::Pane),
    (Hook::WindowUnlinked,       "window-unlinked",        Level::Session),
];

impl Hook {
    pub fn named(name: &[u8]) -> Option<Self> {
        let row = TABLE.iter().find(|row| row.1.as_bytes() == name)?;
        Some(row.0)
    }

    /// Whether it tells of a window that takes or leaves a place in a session.
    pub fn is_about_links(self) -> bool {
        matches!(self, Self::WindowLinked | Self::WindowUnlinked)
    }
}

/// Our command's place in the hook `name`.
fn our_place(name: &str) -> String {
    format!("{name}[{EVENTS_INDEX}]")
}

/// The commands that have each hook run `body`.
pub(super) fn set(body: &[Command]) -> Result<Vec<Command>> {
    let body = escape::script(body)?;
    let set = |name| Command::new("set-hook").args(["-g", &our_place(name), &body]);
    Ok(TABLE.iter().map(|row| set(row.1)).collect())
}

/// The commands that take ours out of each hook.
pub(super) fn unset() -> impl Iterator<Item = Command> {
    let unset = |name| Command::new("set-hook").args(["-gu", &our_place(name)]);
    TABLE.iter().map(move |row| unset(row.1))
}

/// A column that tells which of some hooks lack our command, for the object of its row.
pub(super) struct Check(Vec<(Hook, &'static str)>);

impl Check {
    /// For a row that is about no object, and so sees the global hooks.
    pub fn global() -> Self {
        Self(TABLE.iter().map(|row| (row.0, row.1)).collect())
    }

    /// For the row of a session or of a pane.
    pub fn at(level: Level, version: &Version) -> Self {
        let level_of = |hook: Hook, usual| match version.has(Since::SESSIONS_HOOK_LINKS) {
            false if hook.is_about_links() => Level::Pane,
            _ => usual,
        };
        let rows = TABLE.iter().filter(|row| level_of(row.0, row.2) == level);
        Self(rows.map(|row| (row.0, row.1)).collect())
    }

    /// It has a digit for each hook, so a format that tmux gave up on is not taken for an answer.
    pub fn column(&self) -> Format {
        let digit = |name| variable(&our_place(name)).choose(1, 0);
        let digits = self.0.iter().map(|(_, name)| digit(name));
        digits.fold(plain(""), Format::followed_by).followed_by("|")
    }

    pub fn read(&self, fields: &mut Fields<'_>) -> Result<BTreeSet<Hook>> {
        let digits: Text = fields.next("hook")?;
        if digits.len() != self.0.len() {
            return Err(Error::protocol("the daemon did not tell of all its hooks"));
        }
        let answers = self.0.iter().zip(digits.as_bytes());
        let lacking = answers.filter(|(_, digit)| **digit == b'0');
        Ok(lacking.map(|((hook, _), _)| *hook).collect())
    }
}
