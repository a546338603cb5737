//! Builds filters that ask about an object's relatives.

use crate::base::error::Kind;
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::session::SessionInfo;
use crate::objects::window::WindowInfo;
use crate::record::filter::expr::{Expr, Related};
use crate::record::filter::{Condition, Holds, TreeFilter};

/// Each of these asks about related objects, and so builds a [`TreeFilter`].
impl SessionInfo {
    /// Tests whether some window of the session passes `filter`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{SessionInfo, WindowInfo};
    ///
    /// server.new_session("ops")?.session.new_window("logs")?;
    /// let has_logs = SessionInfo::any_window(WindowInfo::name().eq("logs"));
    /// assert_eq!(server.query(has_logs)?.one()?.name, "ops");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn any_window(filter: impl Condition<WindowInfo>) -> TreeFilter<Self> {
        TreeFilter::new(any(Kind::Window, filter.into_expr()))
    }

    /// Tests whether every window of the session passes `filter`.
    #[must_use]
    pub fn all_windows(filter: impl Condition<WindowInfo>) -> TreeFilter<Self> {
        TreeFilter::new(all(Kind::Window, filter.into_expr()))
    }
}

/// Each of these asks about related objects, and so builds a [`TreeFilter`].
impl WindowInfo {
    /// Tests whether some pane of the window passes `filter`.
    #[must_use]
    pub fn any_pane(filter: impl Condition<PaneInfo>) -> TreeFilter<Self> {
        TreeFilter::new(any(Kind::Pane, filter.into_expr()))
    }

    /// Tests whether every pane of the window passes `filter`.
    #[must_use]
    pub fn all_panes(filter: impl Condition<PaneInfo>) -> TreeFilter<Self> {
        TreeFilter::new(all(Kind::Pane, filter.into_expr()))
    }

    /// Tests whether some session that the window is in passes `filter`.
    #[must_use]
    pub fn in_session(filter: impl Condition<SessionInfo>) -> TreeFilter<Self> {
        TreeFilter::new(any(Kind::Session, filter.into_expr()))
    }
}

/// Each of these asks about related objects, and so builds a [`TreeFilter`].
impl PaneInfo {
    /// Tests whether the pane's window passes `filter`.
    #[must_use]
    pub fn in_window(filter: impl Condition<WindowInfo>) -> TreeFilter<Self> {
        TreeFilter::new(any(Kind::Window, filter.into_expr()))
    }

    /// Tests whether some session that the pane is in passes `filter`.
    #[must_use]
    pub fn in_session(filter: impl Condition<SessionInfo>) -> TreeFilter<Self> {
        TreeFilter::new(any(Kind::Session, filter.into_expr()))
    }
}

/// Each of these asks about related objects, and so builds a [`TreeFilter`].
impl ClientInfo {
    /// Tests whether the session that the client is attached to passes `filter`.
    #[must_use]
    pub fn in_session(filter: impl Condition<SessionInfo>) -> TreeFilter<Self> {
        TreeFilter::new(any(Kind::Session, filter.into_expr()))
    }
}

/// The kinds of relative that the methods above ask about, for a record of `kind`.
#[cfg(feature = "serde")]
pub(crate) fn relatives_of(kind: Kind) -> &'static [Kind] {
    match kind {
        Kind::Session => &[Kind::Window],
        Kind::Window => &[Kind::Pane, Kind::Session],
        Kind::Pane => &[Kind::Window, Kind::Session],
        Kind::Client => &[Kind::Session],
        _ => &[],
    }
}

fn any(to: Kind, inner: Expr) -> Expr {
    Expr::Related(Related {
        to,
        inner: inner.into(),
    })
}

/// Every relative passes if none fails.
fn all(to: Kind, inner: Expr) -> Expr {
    any(to, inner.negated()).negated()
}
