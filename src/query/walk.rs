//! Evaluates a filter on a snapshot, stepping from each record to its relatives.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr;

use super::snapshot::Snapshot;
use crate::base::error::Kind;
use crate::base::id::{SessionId, WindowId};
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::session::SessionInfo;
use crate::objects::window::WindowInfo;
use crate::record::filter::Condition;
use crate::record::filter::expr::{Expr, Related};
use crate::record::selection::Selection;
use crate::record::table::Table;

/// A type that can be queried: [`SessionInfo`], [`WindowInfo`], [`PaneInfo`] or [`ClientInfo`]. It
/// cannot be implemented outside this crate.
pub trait Record: Table + InSnapshot + Clone {}

impl Record for SessionInfo {}
impl Record for WindowInfo {}
impl Record for PaneInfo {}
impl Record for ClientInfo {}

/// A record's place in a snapshot.
pub(crate) trait InSnapshot: Sized {
    fn all(snapshot: &Snapshot) -> &Selection<Self>;

    fn junction(&self) -> Junction;
}

/// The session or window from which a record's relatives are reached. It is the record's own
/// object, or else a pane's window or a client's session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Junction {
    Session(SessionId),
    Window(WindowId),
}

macro_rules! in_snapshot {
    ($record:ty, $all:ident, $junction:ident($field:ident)) => {
        impl InSnapshot for $record {
            fn all(snapshot: &Snapshot) -> &Selection<Self> {
                snapshot.$all()
            }

            fn junction(&self) -> Junction {
                Junction::$junction(self.$field.id())
            }
        }
    };
}

in_snapshot!(SessionInfo, sessions, Session(session));
in_snapshot!(WindowInfo, windows, Window(window));
in_snapshot!(PaneInfo, panes, Window(window));
in_snapshot!(ClientInfo, clients, Session(session));

/// One evaluation. It remembers its answers, or going up and down again would multiply the work.
struct Walk<'a> {
    snapshot: &'a Snapshot,
    /// Whether a session or window passes a part of the filter, which is known by its address.
    answers: RefCell<HashMap<(Junction, *const Expr), bool>>,
}

impl Walk<'_> {
    fn passes(&self, record: &impl Record, expr: &Expr) -> bool {
        expr.holds(record, &|related| self.has(record.junction(), related))
    }

    /// As `passes`, for a session or window, of which each answer is worked out only once.
    fn visit(&self, record: &impl Record, expr: &Expr) -> bool {
        let question = (record.junction(), ptr::from_ref(expr));
        if let Some(&known) = self.answers.borrow().get(&question) {
            return known;
        }
        let answer = self.passes(record, expr);
        self.answers.borrow_mut().insert(question, answer);
        answer
    }

    /// Whether any of the relatives that are reached `from` there passes.
    fn has(&self, from: Junction, Related { to, inner }: &Related) -> bool {
        let all = self.snapshot;
        let session_passes = |session: &SessionInfo| self.visit(session, inner);
        let window_passes = |window: &WindowInfo| self.visit(window, inner);
        match (from, to) {
            (Junction::Session(id), Kind::Session) => all.session(id).is_some_and(session_passes),
            (Junction::Session(id), _) => all.windows_in(id).any(|(_, it)| window_passes(it)),
            (Junction::Window(id), Kind::Window) => all.window(id).is_some_and(window_passes),
            (Junction::Window(id), Kind::Pane) => all.panes_in(id).any(|it| self.passes(it, inner)),
            (Junction::Window(id), _) => all.sessions_of(id).any(|(_, it)| session_passes(it)),
        }
    }
}

impl Snapshot {
    /// Returns the sessions, windows, panes or clients that pass a filter, which may ask about
    /// related objects.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{PaneInfo, SessionInfo};
    ///
    /// let ops = server.new_session("ops")?;
    /// let in_ops = PaneInfo::in_session(SessionInfo::name().eq("ops"));
    /// assert_eq!(server.snapshot()?.matching(&in_ops).one()?.pane, ops.pane);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn matching<T: Record>(&self, filter: &(impl Condition<T> + Clone)) -> Selection<T> {
        let expr = filter.clone().into_expr();
        let walk = Walk {
            snapshot: self,
            answers: RefCell::default(),
        };
        T::all(self)
            .keep(|record| walk.passes(record, &expr))
            .described(&expr)
    }
}
