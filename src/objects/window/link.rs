//! Winlinks: the places that windows have in sessions.

use std::fmt;

use super::{Position, Window};
use crate::base::error::{Error, Kind, Result};
use crate::base::id::WindowId;
use crate::command::{Call, Command};
use crate::objects::protect::Reach;
use crate::objects::session::Session;
use crate::record::selection::Described;
use crate::record::{row, template};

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

impl Winlink {
    /// Stops `call` unless the index still holds this window.
    fn intact<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        let moved = format!(
            "#{{!=:#{{session_id}}:#{{window_index}}#{{window_id}},{self}{}}}",
            self.window
        );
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
        self.window.place(
            self.call(),
            "move-window",
            &self.to_string(),
            session,
            position,
        )
    }

    /// Exchanges the windows at two places. Both links are out of date afterwards.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "swap-window")]
    pub fn swap_with(&self, other: &Self) -> Result<()> {
        self.session.daemon.require_same(&other.session.daemon)?;
        other
            .intact(self.call())
            .then(other.command("swap-window").args(["-s", &self.to_string()]))
            .run()
    }

    /// Ends every other window of its session, wherever else they are linked.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    pub fn kill_others(&self) -> Result<()> {
        // `kill-window -a` reads freed memory in a session group, and also ends a window that is linked twice.
        let mut others: Vec<Window> = self.call().list(self.session.command("list-windows"))?;
        others.retain(|window| *window != self.window);
        let call = self
            .call()
            .sparing(Reach::OtherWindows(self.session.id(), self.window.id()))?;
        let call =
            call.unzooming(|link| link.session == self.session && link.window != self.window)?;
        let kill_if_here = |call, window: &Window| {
            let (here, found) = (
                format!("{}:{window}", self.session),
                format!("#{{==:#{{window_id}},{window}}}"),
            );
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
        self.place(
            self.daemon.call(),
            "link-window",
            &self.target(),
            session,
            position,
        )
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
        let list = |format: String| {
            session
                .command("list-windows")
                .args(["-f", &ours, "-F", &format])
        };
        let call = call
            .outside_group(source, "1", session)
            .support(list(template::<Earlier>()));
        let (call, command) = position.aim(
            call,
            Command::new(command).args(["-d", "-s", source]),
            session,
        )?;
        let rows = call
            .then(command)
            .support(list(template::<Winlink>()))
            .rows()?;
        let (earlier, links) = (rows.all::<Earlier>()?, rows.all::<Winlink>()?);
        let asked = match position {
            Position::Free => None,
            Position::Index(index) | Position::Before(index) => Some(index),
            Position::After(index) => Some(index + 1),
        };
        let is_new = |link: &Winlink| earlier.iter().all(|old| old.index != link.index);
        let best = links
            .into_iter()
            .max_by_key(|link| (Some(link.index) == asked, is_new(link)));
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
