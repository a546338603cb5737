//! Rows of server-wide listings: a record, and the link that it was found under.

use std::ops::Deref;

use super::{Window, Winlink};
use crate::base::error::{Kind, Result};
use crate::base::text::Text;
use crate::command::{Column, Daemon, Fields, Row, column_format};
use crate::objects::session::Session;
use crate::record::column::stored;
use crate::record::table::{Described, HasId, Table};

/// A record of a window or pane, together with the [link](Winlink) that it was listed under. It
/// derefs to the record.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// let logs = work.session.new_window("logs")?;
/// let windows = server.windows()?;
/// let row = windows.by_id(logs.window.id())?;
/// assert_eq!(row.link.index, 1);
/// assert_eq!(row.name, "logs"); // A field of the record.
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linked<T> {
    /// The link that the record was listed under.
    pub link: Winlink,
    /// The name of the link's session.
    pub session_name: Text,
    /// How the window stands in that session.
    pub flags: LinkFlags,
    /// The record of the window or pane.
    pub record: T,
}

/// How a window stands in one session, as its status line shows. An alert is raised only where the
/// option `monitor-bell`, `monitor-activity` or `monitor-silence` asks for it.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// work.session.new_window(tmuxkit::NewWindow::named("logs").select())?;
/// let windows = work.session.windows()?;
/// assert!(windows[0].flags.last && windows[1].flags.current);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "window_flags")]
pub struct LinkFlags {
    /// It is the session's current window.
    pub current: bool,
    /// It was the current window before that one.
    pub last: bool,
    /// A program has rung the bell in it.
    pub bell: bool,
    /// A program has printed in it.
    pub activity: bool,
    /// Its programs have been silent for a while.
    pub silence: bool,
}

impl Column for LinkFlags {
    fn parse(marks: &[u8], _: &Daemon) -> Option<Self> {
        Some(Self {
            current: marks.contains(&b'*'),
            last: marks.contains(&b'-'),
            bell: marks.contains(&b'!'),
            activity: marks.contains(&b'#'),
            silence: marks.contains(&b'~'),
        })
    }
}

impl<T> Linked<T> {
    /// Where the row was found, for a message: `work:1 ($0:1, window @3)`.
    pub(crate) fn place(&self) -> String {
        format!(
            "{}:{} ({}, window {})",
            self.session_name, self.link.index, self.link, self.link.window
        )
    }
}

impl<T> Deref for Linked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.record
    }
}

impl<T> AsRef<T> for Linked<T> {
    fn as_ref(&self) -> &T {
        &self.record
    }
}

/// A row that names its own window, so that tmux need not print the id again for the row's link.
pub(crate) trait InWindow: Row {
    fn window(&self) -> &Window;
}

/// Implements [`InWindow`] for rows that have a `window` field.
macro_rules! in_window {
    ($($row:ty),*) => {$(
        impl $crate::objects::window::InWindow for $row {
            fn window(&self) -> &$crate::objects::window::Window {
                &self.window
            }
        }
    )*};
}
pub(crate) use in_window;

impl<T: InWindow> Row for Linked<T> {
    const TAG: &'static str = T::TAG;

    fn columns(template: &mut String) {
        column_format::<Session>(template, "session_id");
        column_format::<u32>(template, "window_index");
        column_format::<Text>(template, "session_name");
        column_format::<LinkFlags>(template, "window_flags");
        T::columns(template);
    }

    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        let session = fields.next("session_id")?;
        let index = fields.next("window_index")?;
        let session_name = stored::read(fields, "session_name")?;
        let flags = fields.next("window_flags")?;
        let record = T::read(fields)?;
        Ok(Self {
            link: Winlink {
                session,
                index,
                window: record.window().clone(),
            },
            session_name,
            flags,
            record,
        })
    }
}

impl<T: HasId> HasId for Linked<T> {
    type Id = T::Id;
}

impl<T: Table> Described for Linked<T> {
    const KIND: Kind = T::KIND;
    const LOOKUP: &'static str = T::LOOKUP;

    fn row_id(&self) -> T::Id {
        self.record.row_id()
    }

    fn label(&self) -> String {
        self.place()
    }
}
