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
pub trait Record: Table + Node + Clone {}

/// A record's place in a snapshot.
pub(crate) trait Node: Sized {
    fn all(snapshot: &Snapshot) -> &Selection<Self>;

    /// Whether any of its relatives of the kind that `related` names passes.
    fn has(&self, related: &Related, walk: &Walk<'_>) -> bool;
}

/// An object that a walk can reach by more than one path.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Visit {
    Session(SessionId),
    Window(WindowId),
}

/// Whether an object passes a part of the filter. The part is known by its address.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Question {
    part: *const Expr,
    about: Visit,
}

/// One evaluation. It remembers its answers, or going up and down again would multiply the work.
#[derive(Debug)]
pub(crate) struct Walk<'a> {
    snapshot: &'a Snapshot,
    answers: RefCell<HashMap<Question, bool>>,
}

impl Walk<'_> {
    fn passes(&self, record: &impl Record, expr: &Expr) -> bool {
        expr.holds(record, &|related| record.has(related, self))
    }

    /// As `passes`, but works out each answer only once.
    fn visit(&self, about: Visit, record: &impl Record, expr: &Expr) -> bool {
        let question = Question {
            part: ptr::from_ref(expr),
            about,
        };
        if let Some(&known) = self.answers.borrow().get(&question) {
            return known;
        }
        let answer = self.passes(record, expr);
        self.answers.borrow_mut().insert(question, answer);
        answer
    }

    fn session_passes(&self, id: SessionId, expr: &Expr) -> bool {
        self.snapshot
            .session(id)
            .is_some_and(|session| self.visit(Visit::Session(id), session, expr))
    }

    fn window_passes(&self, id: WindowId, expr: &Expr) -> bool {
        self.snapshot
            .window(id)
            .is_some_and(|window| self.visit(Visit::Window(id), window, expr))
    }

    fn any_session_passes(&self, window: WindowId, expr: &Expr) -> bool {
        self.snapshot
            .sessions_of(window)
            .any(|(link, _)| self.session_passes(link.session.id(), expr))
    }

    fn any_window_passes(&self, session: SessionId, expr: &Expr) -> bool {
        self.snapshot
            .windows_in(session)
            .any(|(link, _)| self.window_passes(link.window.id(), expr))
    }

    fn any_pane_passes(&self, window: WindowId, expr: &Expr) -> bool {
        self.snapshot
            .panes_in(window)
            .any(|pane| self.passes(pane, expr))
    }
}

impl Record for SessionInfo {}

impl Node for SessionInfo {
    fn all(snapshot: &Snapshot) -> &Selection<Self> {
        snapshot.sessions()
    }

    fn has(&self, related: &Related, walk: &Walk<'_>) -> bool {
        walk.any_window_passes(self.session.id(), &related.inner)
    }
}

impl Record for WindowInfo {}

impl Node for WindowInfo {
    fn all(snapshot: &Snapshot) -> &Selection<Self> {
        snapshot.windows()
    }

    fn has(&self, related: &Related, walk: &Walk<'_>) -> bool {
        match related.to {
            Kind::Pane => walk.any_pane_passes(self.window.id(), &related.inner),
            _ => walk.any_session_passes(self.window.id(), &related.inner),
        }
    }
}

impl Record for PaneInfo {}

impl Node for PaneInfo {
    fn all(snapshot: &Snapshot) -> &Selection<Self> {
        snapshot.panes()
    }

    fn has(&self, related: &Related, walk: &Walk<'_>) -> bool {
        match related.to {
            Kind::Window => walk.window_passes(self.window.id(), &related.inner),
            _ => walk.any_session_passes(self.window.id(), &related.inner),
        }
    }
}

impl Record for ClientInfo {}

impl Node for ClientInfo {
    fn all(snapshot: &Snapshot) -> &Selection<Self> {
        snapshot.clients()
    }

    fn has(&self, related: &Related, walk: &Walk<'_>) -> bool {
        walk.session_passes(self.session.id(), &related.inner)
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
