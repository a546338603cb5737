//! The changes that an event stream reports.

use crate::base::text::Text;
use crate::objects::client::Client;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::{Window, Winlink};

/// A change that [`Server::events`](crate::Server::events) or [`Session::events`] reports.
///
/// In a session's stream, events about windows and panes cover that session alone. All other events
/// cover the whole server.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A session was created.
    #[non_exhaustive]
    SessionCreated {
        /// The session.
        session: Session,
        /// The session's name.
        name: Text,
    },
    /// A session was renamed.
    #[non_exhaustive]
    SessionRenamed {
        /// The session.
        session: Session,
        /// The session's new name.
        name: Text,
    },
    /// A session ended. In that session's own stream this is the last event.
    #[non_exhaustive]
    SessionClosed {
        /// The session.
        session: Session,
    },
    /// A window took a place in a session: it was created, linked or moved there.
    #[non_exhaustive]
    WindowLinked {
        /// The window's place in the session.
        link: Winlink,
        /// The window's name.
        name: Text,
    },
    /// A window left a place in a session: it ended, or was unlinked or moved.
    #[non_exhaustive]
    WindowUnlinked {
        /// The place that the window had.
        link: Winlink,
    },
    /// A window was renamed.
    #[non_exhaustive]
    WindowRenamed {
        /// The window.
        window: Window,
        /// The window's new name.
        name: Text,
    },
    /// A session has another current window.
    #[non_exhaustive]
    ActiveWindowChanged {
        /// The current window.
        link: Winlink,
    },
    /// A window's panes were resized, rearranged or zoomed.
    #[non_exhaustive]
    LayoutChanged {
        /// The window.
        window: Window,
    },
    /// A window has another active pane.
    #[non_exhaustive]
    ActivePaneChanged {
        /// The window.
        window: Window,
        /// The active pane.
        pane: Pane,
    },
    /// A pane was created in, or moved into, a window.
    #[non_exhaustive]
    PaneAdded {
        /// The pane.
        pane: Pane,
        /// The window.
        window: Window,
    },
    /// A pane closed, or left a window.
    #[non_exhaustive]
    PaneRemoved {
        /// The pane.
        pane: Pane,
        /// The window that it was in.
        window: Window,
    },
    /// A pane's program ended, and the pane was kept.
    #[non_exhaustive]
    PaneDied {
        /// The pane.
        pane: Pane,
    },
    /// A pane entered or left a mode.
    #[non_exhaustive]
    PaneModeChanged {
        /// The pane.
        pane: Pane,
        /// The mode that the pane is in, such as `copy-mode`, or `None` if it is in none.
        mode: Option<Text>,
    },
    /// A client attached, or switched to another session.
    #[non_exhaustive]
    ClientAttached {
        /// The client.
        client: Client,
        /// The session that the client shows.
        session: Session,
    },
    /// A client detached.
    #[non_exhaustive]
    ClientDetached {
        /// The client.
        client: Client,
    },
    /// A paste buffer was created or changed.
    #[non_exhaustive]
    BufferChanged {
        /// The buffer's name.
        name: Text,
    },
    /// A paste buffer was deleted.
    #[non_exhaustive]
    BufferDeleted {
        /// The buffer's name.
        name: Text,
    },
    /// tmux sent a control-mode notification that has no variant here. This needs tmux 3.8, and
    /// only a session's stream has it.
    #[non_exhaustive]
    Other {
        /// The line as tmux sent it.
        line: Text,
    },
}
