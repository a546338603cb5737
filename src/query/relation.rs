//! Filters that ask about an object's relatives.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::base::error::Kind;
use crate::base::id::{SessionId, WindowId};
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::session::SessionInfo;
use crate::objects::window::WindowInfo;
use crate::query::snapshot::Snapshot;
use crate::record::filter::expr::{Expr, Related};
use crate::record::filter::{Condition, Holds, TreeFilter};
use crate::record::selection::Selection;
use crate::record::table::Table;

/// A type that can be queried: `SessionInfo`, `WindowInfo`, `PaneInfo` or `ClientInfo`. It cannot be
/// implemented outside this crate.
pub trait Record: Table + Node + Clone {}

/// A record's place in a snapshot.
pub trait Node: Sized {
    fn all(snapshot: &Snapshot) -> &Selection<Self>;

    /// Whether any of its relatives of the kind that `related` names passes.
    fn has(&self, related: &Related, walk: &Walk<'_>) -> bool;
}

macro_rules! relations {
    ($($from:ident { $($(#[$doc:meta])* $method:ident: $quantifier:ident $to:ident,)* })*) => {
        $(
            /// Relations to build a [`TreeFilter`] from.
            impl $from {$(
                $(#[$doc])*
                #[must_use]
                pub fn $method(filter: impl Condition<$to>) -> TreeFilter<Self> {
                    TreeFilter::new($quantifier(<$to as crate::record::table::Described>::KIND, filter.into_expr()))
                }
            )*}
        )*

        /// Each kind of record, and a kind that it has relatives of.
        #[cfg(feature = "serde")]
        pub(crate) const RELATIONS: &[(Kind, Kind)] =
            &[$($((<$from as crate::record::table::Described>::KIND, <$to as crate::record::table::Described>::KIND),)*)*];
    };
}

fn any(to: Kind, inner: Expr) -> Expr {
    Expr::Related(Related {
        to,
        inner: inner.into(),
    })
}

fn all(to: Kind, inner: Expr) -> Expr {
    any(to, inner.negated()).negated()
}

relations! {
    SessionInfo {
        /// Some window of the session passes.
        any_window: any WindowInfo,
        /// Every window of the session passes.
        all_windows: all WindowInfo,
    }
    WindowInfo {
        /// Some pane of the window passes.
        any_pane: any PaneInfo,
        /// Every pane of the window passes.
        all_panes: all PaneInfo,
        /// Some session that the window is in passes.
        in_session: any SessionInfo,
    }
    PaneInfo {
        /// The pane's window passes.
        in_window: any WindowInfo,
        /// Some session that the pane is in passes.
        in_session: any SessionInfo,
    }
    ClientInfo {
        /// The session that the client is attached to passes.
        in_session: any SessionInfo,
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Visit {
    Session(SessionId),
    Window(WindowId),
}

/// One evaluation. It remembers its answers, or going up and down again would multiply the work.
#[derive(Debug)]
pub struct Walk<'a> {
    snapshot: &'a Snapshot,
    answers: RefCell<HashMap<(*const Expr, Visit), bool>>,
}

impl Walk<'_> {
    fn passes(&self, record: &impl Record, expr: &Expr) -> bool {
        expr.holds(record, &|related| record.has(related, self))
    }

    fn visit(&self, visit: Visit, record: &impl Record, expr: &Expr) -> bool {
        let key = (std::ptr::from_ref(expr), visit);
        let known = self.answers.borrow().get(&key).copied();
        let answer = known.unwrap_or_else(|| self.passes(record, expr));
        self.answers.borrow_mut().insert(key, answer);
        answer
    }

    fn session(&self, id: SessionId, expr: &Expr) -> bool {
        self.snapshot
            .session(id)
            .is_some_and(|session| self.visit(Visit::Session(id), session, expr))
    }

    fn window(&self, id: WindowId, expr: &Expr) -> bool {
        self.snapshot
            .window(id)
            .is_some_and(|window| self.visit(Visit::Window(id), window, expr))
    }

    fn any_session(&self, window: WindowId, expr: &Expr) -> bool {
        self.snapshot
            .sessions_of(window)
            .any(|(link, _)| self.session(link.session.id(), expr))
    }
}

macro_rules! nodes {
    ($($record:ident in $all:ident, |$this:ident, $to:pat_param, $inner:ident, $walk:ident| $has:expr;)*) => {$(
        impl Record for $record {}

        impl Node for $record {
            fn all(snapshot: &Snapshot) -> &Selection<Self> {
                snapshot.$all()
            }

            fn has(&self, related: &Related, $walk: &Walk<'_>) -> bool {
                let ($this, $to, $inner) = (self, related.to, &*related.inner);
                $has
            }
        }
    )*};
}

nodes! {
    SessionInfo in sessions, |session, _, inner, walk| {
        walk.snapshot.windows_in(session.session.id()).any(|(link, _)| walk.window(link.window.id(), inner))
    };
    WindowInfo in windows, |window, to, inner, walk| match to {
        Kind::Pane => walk.snapshot.panes_in(window.window.id()).any(|pane| walk.passes(pane, inner)),
        _ => walk.any_session(window.window.id(), inner),
    };
    PaneInfo in panes, |pane, to, inner, walk| match to {
        Kind::Window => walk.window(pane.window.id(), inner),
        _ => walk.any_session(pane.window.id(), inner),
    };
    ClientInfo in clients, |client, _, inner, walk| walk.session(client.session.id(), inner);
}

impl Snapshot {
    /// The sessions, windows, panes or clients that pass a filter, which may ask about relatives.
    #[must_use]
    pub fn matching<T: Record>(&self, filter: &(impl Condition<T> + Clone)) -> Selection<T> {
        let (expr, walk) = (
            filter.clone().into_expr(),
            Walk {
                snapshot: self,
                answers: RefCell::default(),
            },
        );
        T::all(self)
            .keep(|record| walk.passes(record, &expr))
            .described(&expr)
    }
}
