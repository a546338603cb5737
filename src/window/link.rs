//! Winlinks: the places that windows have in sessions.

use std::fmt;
use std::ops::Deref;

use super::Window;
use crate::command::{Call, Command};
use crate::error::{Error, Kind, Result};
use crate::id::WindowId;
use crate::protect::Reach;
use crate::record::{Fields, Row, Table, column_format, row, template};
use crate::selection::Described;
use crate::session::Session;
use crate::text::Text;

row! {
    /// A window's place in a session. One window may have many, even two in one session.
    ///
    /// Indexes move. If the index no longer holds this window, every method gives
    /// [`NotFound`](Error::NotFound) and touches nothing. It displays as `$session:index`.
    #[derive(Debug, Clone, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub Winlink {
        /// The session.
        session: Session = "session_id",
        /// The window's index there.
        index: u32 = "window_index",
        /// The window.
        window: Window = "window_id",
    }
}

/// A record together with the link that it was listed under. It derefs to the record.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linked<T> {
    /// The link.
    pub link: Winlink,
    /// The name of the link's session.
    pub session_name: Text,
    /// The record.
    pub record: T,
}

/// Where in a session a window goes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Position {
    /// The first free index, from `base-index`.
    #[default]
    Free,
    /// This index, which must be free.
    Index(u32),
    /// Before the window at this index, moving others up as needed.
    Before(u32),
    /// After the window at this index, moving others up as needed.
    After(u32),
}

impl Position {
    /// Points `command` at this position in `session`.
    pub(crate) fn aim<'a>(self, call: Call<'a>, command: Command, session: &Session) -> Result<(Call<'a>, Command)> {
        let (flag, index) = match self {
            Self::Free => return Ok((call, command.arg("-t").arg(session.target()))),
            Self::Index(index) => (None, index),
            Self::Before(index) => (Some("-b"), index),
            Self::After(index) => (Some("-a"), index),
        };
        // tmux would read a larger number as a window's name.
        if index >= i32::MAX as u32 {
            return Err(Error::invalid("window index", format!("{index} is too large")));
        }
        let target = format!("{session}:{index}");
        let command = command.args(flag).args(["-t", &target]);
        if flag.is_none() {
            return Ok((call, command));
        }
        // With no window at the index, tmux would go by the current one.
        let (place, moved) = (target.clone(), format!("#{{!=:#{{window_index}},{index}}}"));
        let call = call.require(&session.target());
        Ok((call.refuse_if(Some(&target), moved, move || Error::not_found(Kind::Winlink, &place)), command))
    }
}

impl Call<'_> {
    /// Stops if `when` holds for `source`, and tmux finds that in another session of `destination`'s
    /// group. tmux refuses that too, but only after renumbering one of them, which it later dies of.
    pub fn outside_group(self, source: &str, when: &str, destination: &Session) -> Self {
        let group = format!("#{{S:#{{?#{{==:#{{session_id}},{destination}}},#{{session_group}},}}}}");
        let sibling = format!("#{{&&:#{{!=:#{{session_id}},{destination}}},#{{==:#{{session_group}},{group}}}}}");
        self.refuse_if(Some(source), format!("#{{?session_grouped,#{{&&:{when},{sibling}}},0}}"), || {
            Error::invalid("session", "it is grouped with the window's session, and so shares all its windows already")
        })
    }
}

impl Winlink {
    /// Stops `call` unless the index still holds this window.
    fn intact<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        let moved = format!("#{{!=:#{{session_id}}:#{{window_index}}#{{window_id}},{self}{}}}", self.window);
        call.refuse_if(Some(&self.to_string()), moved, move || {
            Error::not_found(Kind::Winlink, format_args!("{self} to {}", self.window))
        })
    }

    fn call(&self) -> Call<'_> {
        self.intact(self.session.daemon.call())
    }

    fn command(&self, name: &str) -> Command {
        Command::new(name).arg("-t").arg(self.to_string())
    }

    /// Makes it the current window of its session, and of no other.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "select-window")]
    pub fn select(&self) -> Result<()> {
        self.call().then(self.command("select-window")).run()
    }

    /// Takes the window out of this place. It never ends a window.
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if this is the window's only link.
    #[doc(alias = "unlink-window")]
    pub fn unlink(&self) -> Result<()> {
        self.call().then(self.command("unlink-window")).run()
    }

    /// Moves the window from this place to another, and returns the new link.
    ///
    /// # Errors
    /// As [`Window::link_into`].
    #[doc(alias = "move-window")]
    pub fn move_to(&self, session: &Session, position: Position) -> Result<Self> {
        self.window.place(self.call(), "move-window", &self.to_string(), session, position)
    }

    /// Exchanges the windows at two places. Both links are out of date afterwards.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "swap-window")]
    pub fn swap_with(&self, other: &Self) -> Result<()> {
        self.session.daemon.require_same(&other.session.daemon)?;
        other.intact(self.call()).then(other.command("swap-window").args(["-s", &self.to_string()])).run()
    }

    /// Ends every other window of its session, wherever else they are linked.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    pub fn kill_others(&self) -> Result<()> {
        // `kill-window -a` reads freed memory in a session group, and also ends a window that is linked twice.
        let mut others: Vec<Window> = self.call().list(self.session.command("list-windows"))?;
        others.retain(|window| *window != self.window);
        let call = self.call().sparing(Reach::OtherWindows(self.session.id(), self.window.id()))?;
        let call = call.unzooming(|link| link.session == self.session && link.window != self.window)?;
        let kill_if_here = |call, window: &Window| {
            let (here, found) = (format!("{}:{window}", self.session), format!("#{{==:#{{window_id}},{window}}}"));
            Call::then_if(call, &here, &found, &[window.command("kill-window")])
        };
        others.iter().try_fold(call, kill_if_here)?.run()
    }
}

impl Window {
    /// Gives the window one more place, and returns that link.
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists) for a taken index, and
    /// [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "link-window")]
    pub fn link_into(&self, session: &Session, position: Position) -> Result<Winlink> {
        self.place(self.daemon.call(), "link-window", &self.target(), session, position)
    }

    /// tmux does not say which index it chose, so the session is listed before and after.
    fn place(
        &self,
        call: Call<'_>,
        command: &str,
        source: &str,
        session: &Session,
        position: Position,
    ) -> Result<Winlink> {
        row! {
            Earlier {
                index: u32 = "window_index",
            }
        }
        self.daemon.require_same(&session.daemon)?;
        let ours = format!("#{{==:#{{window_id}},{self}}}");
        let list = |format: String| session.command("list-windows").args(["-f", &ours, "-F", &format]);
        let call = call.outside_group(source, "1", session).support(list(template::<Earlier>()));
        let (call, command) = position.aim(call, Command::new(command).args(["-d", "-s", source]), session)?;
        let rows = call.then(command).support(list(template::<Winlink>())).rows()?;
        let (earlier, links) = (rows.all::<Earlier>()?, rows.all::<Winlink>()?);
        let asked = match position {
            Position::Free => None,
            Position::Index(index) | Position::Before(index) => Some(index),
            Position::After(index) => Some(index + 1),
        };
        let is_new = |link: &Winlink| earlier.iter().all(|old| old.index != link.index);
        let best = links.into_iter().max_by_key(|link| (Some(link.index) == asked, is_new(link)));
        best.ok_or_else(|| Error::not_found(Kind::Winlink, format_args!("of {self} in {session}")))
    }
}

impl fmt::Display for Winlink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.session, self.index)
    }
}

impl Described for Winlink {
    type Id = WindowId;
    const KIND: Kind = Kind::Winlink;
    const LOOKUP: &'static str = "list them all with `window.links()`";

    fn row_id(&self) -> WindowId {
        self.window.id()
    }

    fn label(&self) -> String {
        self.to_string()
    }
}

impl<T> Linked<T> {
    pub(crate) fn place(&self) -> String {
        format!("{}:{} ({}, window {})", self.session_name, self.link.index, self.link, self.link.window)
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

/// A row that names its own window, which its link then need not have tmux print again.
pub trait InWindow: Row {
    fn window(&self) -> &Window;
}

macro_rules! in_window {
    ($($row:ty),*) => {$(
        impl $crate::window::InWindow for $row {
            fn window(&self) -> &$crate::Window {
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
        T::columns(template);
    }

    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        let (session, index, session_name) =
            (fields.next("session_id")?, fields.next("window_index")?, fields.next("session_name")?);
        let record = T::read(fields)?;
        Ok(Self { link: Winlink { session, index, window: record.window().clone() }, session_name, record })
    }
}

impl<T: Table> Described for Linked<T> {
    type Id = T::Id;
    const KIND: Kind = T::KIND;
    const LOOKUP: &'static str = T::LOOKUP;

    fn row_id(&self) -> T::Id {
        self.record.row_id()
    }

    fn label(&self) -> String {
        self.place()
    }
}
