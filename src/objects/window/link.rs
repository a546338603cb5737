//! Winlinks: the places that windows have in sessions.

use std::fmt;

use super::{Position, Window};
use crate::base::error::{Error, Kind, Result};
use crate::base::id::WindowId;
use crate::command::format::{plain, variable};
use crate::command::{Call, Command, Guard, Operate, operate_through, refuse_if};
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::quirks::{self, Leaving};
use crate::objects::session::Session;
use crate::record::declare::row;
use crate::record::table::{Described, HasId};

row! {
    /// A link: a window's place in a session. A window may have many, even two in one session.
    ///
    /// Indexes can change. If the index no longer holds this window, every method gives
    /// [`NotFound`](Error::NotFound) and touches nothing. A link displays as `$session:index`.
    #[derive(Debug, Clone, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub Winlink {
        /// The session that the window is linked into.
        session: Session = "session_id",
        /// The window's index in that session.
        index: u32 = "window_index",
        /// The window.
        window: Window = "window_id",
    }
}

operate_through!(Winlink, session);

impl Winlink {
    /// Refuses to go on unless the index still holds this window.
    fn refuse_moved(&self) -> Guard<'_> {
        let found = variable("session_id")
            .followed_by(":")
            .followed_by(variable("window_index"))
            .followed_by(variable("window_id"));
        let expected = plain(self).followed_by(self.window.id());
        let error =
            move || Error::not_found(Kind::Winlink, format_args!("{self} to {}", self.window));
        refuse_if(found.differs_from(expected), error).on(self.to_string())
    }

    fn call(&self) -> Call<'_> {
        self.session.daemon.call().guard(self.refuse_moved())
    }

    fn command(&self, name: &str) -> Command {
        Command::new(name).arg("-t").arg(self.to_string())
    }

    /// Makes the window current in this link's session, and in no other session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// logs.link.select()?;
    /// assert_eq!(work.session.active_link()?, logs.link);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "select-window")]
    pub fn select(&self) -> Result<()> {
        self.call().then(self.command("select-window")).run()
    }

    /// Takes the window out of this place, and leaves its other links. This never ends a window.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let play = server.new_session("play")?;
    /// let shared = work.window.link_into(&play.session, tmuxkit::Position::Free)?;
    /// shared.unlink()?;
    /// assert_eq!(work.window.links()?.into_one()?, work.link);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if this is the window's only link.
    #[doc(alias = "unlink-window")]
    pub fn unlink(&self) -> Result<()> {
        self.operate(|this| {
            this.call()
                .guard(quirks::refuse_emptying_a_group(Leaving::Link(this))?)
                .then(this.command("unlink-window"))
                .run()
        })
    }

    /// Moves the window from this place to a position in `session`, and returns the new link.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let play = server.new_session("play")?;
    /// let logs = work.session.new_window("logs")?;
    /// let moved = logs.link.move_to(&play.session, tmuxkit::Position::Index(9))?;
    /// assert_eq!(moved.index, 9);
    /// assert_eq!(logs.window.session()?, play.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Window::link_into`].
    #[doc(alias = "move-window")]
    pub fn move_to(&self, session: &Session, position: Position) -> Result<Self> {
        self.operate(|this| {
            let source = this.to_string();
            let mut call =
                this.call()
                    .guard(quirks::refuse_within_group(&source, plain(1), session));
            if *session != this.session {
                call = call.guard(quirks::refuse_emptying_a_group(Leaving::Link(this))?);
            }
            this.bring(&this.window)
                .place(call, "move-window", &source, session, position)
        })
    }

    /// Exchanges the windows at two places. Both links are out of date afterwards.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// work.link.swap_with(&logs.link)?;
    /// assert_eq!(work.session.link_at(0)?.window, logs.window);
    /// assert_eq!(work.session.link_at(1)?.window, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "swap-window")]
    pub fn swap_with(&self, other: &Self) -> Result<()> {
        self.operate(|this| {
            this.session.daemon.require_same(&other.session.daemon)?;
            this.call()
                .guard(other.refuse_moved())
                .then(other.command("swap-window").args(["-s", &this.to_string()]))
                .run()
        })
    }

    /// Ends every other window of this link's session, even those that other sessions have too. As
    /// with [`Window::kill`], processes can outlive their panes.
    ///
    /// It reads the session's windows first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.new_window("logs")?;
    /// work.link.kill_others()?;
    /// assert_eq!(work.session.windows()?.one()?.window, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    pub fn kill_others(&self) -> Result<()> {
        self.operate(|this| {
            let daemon = &this.session.daemon;
            let mut others: Vec<Window> = this.call().list(this.session.command("list-windows"))?;
            others.retain(|window| *window != this.window);
            let reach = Reach::OtherWindows(this.session.id(), this.window.id());
            let is_reached =
                |link: &Self| link.session == this.session && link.window != this.window;
            let leaving = Leaving::Windows(&this.session, &others);
            this.call()
                .guard(refuse_caller(daemon, reach)?)
                .guard(quirks::refuse_emptying_a_group(leaving)?)
                .remedy(quirks::unzoom_before_kill(daemon, is_reached)?)
                .remedy(quirks::kill_one_by_one(&this.session, &others)?)
                .run()
        })
    }
}

impl Window {
    /// Gives the window one more place, at a position in `session`, and returns that link.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let play = server.new_session("play")?;
    /// let link = work.window.link_into(&play.session, tmuxkit::Position::Free)?;
    /// assert_eq!(play.session.link_at(link.index)?.window, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists) for a taken index, and
    /// [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "link-window")]
    pub fn link_into(&self, session: &Session, position: Position) -> Result<Winlink> {
        self.operate(|this| {
            let within_group = quirks::refuse_within_group(&this.target(), plain(1), session);
            let call = this.daemon.call().guard(within_group);
            this.place(call, "link-window", &this.target(), session, position)
        })
    }

    /// Runs `command`, which links or moves the window from `source`, and returns the new link.
    ///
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
        let list = session.command("list-windows");
        let is_this = variable("window_id").equals(self.id());
        let command = Command::new(command)
            .args(["-d", "-s", source])
            .args(position.arguments(session)?);
        let call = call.support(list.clone().printing_where::<Earlier>(is_this.clone()));
        let rows = position
            .check(call, session)
            .then(command)
            .support(list.printing_where::<Winlink>(is_this))
            .rows()?;
        let earlier = rows.all::<Earlier>()?;
        let links = rows.all::<Winlink>()?;
        let expected = position.expected_index();
        let is_new = |link: &Winlink| earlier.iter().all(|old| old.index != link.index);
        let is_expected = |link: &Winlink| Some(link.index) == expected;
        // The link at the expected index wins, and failing that one whose index is new.
        let best = links
            .into_iter()
            .max_by_key(|link| (is_expected(link), is_new(link)));
        best.ok_or_else(|| Error::not_found(Kind::Winlink, format_args!("of {self} in {session}")))
    }
}

impl fmt::Display for Winlink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.session, self.index)
    }
}

impl HasId for Winlink {
    type Id = WindowId;
}

impl Described for Winlink {
    const KIND: Kind = Kind::Winlink;
    const LOOKUP: &'static str = "list them all with `window.links()`";

    fn row_id(&self) -> WindowId {
        self.window.id()
    }

    fn label(&self) -> String {
        self.to_string()
    }
}
