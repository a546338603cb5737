//! Reading and filtering in one call.

mod plan;
mod pushdown;
pub(crate) mod relation;
pub(crate) mod snapshot;
mod walk;

use std::collections::HashSet;

use crate::base::error::{Kind, Result};
use crate::objects::server::Server;
use crate::record::filter::{Condition, Filter, TreeFilter};
use crate::record::selection::Selection;
use plan::Division;
pub use plan::{LocalPart, Plan, Pushdown};
pub use walk::Record;

/// A filter for [`Server::query`], with a choice of how much of it tmux evaluates.
///
/// A filter converts into a query, so this type is needed only to change that choice.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::{Pushdown, Query, SessionInfo};
///
/// let query = Query::new(SessionInfo::name().eq("work")).pushdown(Pushdown::Require);
/// assert_eq!(server.query(query)?.one()?.session, work.session);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Query<T> {
    filter: TreeFilter<T>,
    pushdown: Pushdown,
}

impl<T: Record> Query<T> {
    /// Creates a query for the objects that pass `filter`.
    #[must_use]
    pub fn new(filter: impl Condition<T>) -> Self {
        Self {
            filter: filter.into(),
            pushdown: Pushdown::default(),
        }
    }

    /// Sets how much of the filter tmux evaluates. The default is [`Pushdown::Auto`].
    #[must_use]
    pub fn pushdown(self, pushdown: Pushdown) -> Self {
        Self { pushdown, ..self }
    }

    fn divide(&self) -> Result<Division> {
        Division::of::<T>(&self.filter.expr, self.pushdown)
    }
}

impl<T: Record> From<Filter<T>> for Query<T> {
    fn from(filter: Filter<T>) -> Self {
        Self::new(filter)
    }
}

impl<T: Record> From<&Filter<T>> for Query<T> {
    fn from(filter: &Filter<T>) -> Self {
        Self::new(filter.clone())
    }
}

impl<T: Record> From<TreeFilter<T>> for Query<T> {
    fn from(filter: TreeFilter<T>) -> Self {
        Self::new(filter)
    }
}

impl<T: Record> From<&TreeFilter<T>> for Query<T> {
    fn from(filter: &TreeFilter<T>) -> Self {
        Self::new(filter.clone())
    }
}

impl Server {
    /// Returns the sessions, windows, panes or clients that pass a filter.
    ///
    /// The filter's type decides which of those are listed. They are read in one invocation, and
    /// each appears once, however many sessions its window is in.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Direction, PaneInfo};
    ///
    /// let tests = work.pane.split(Direction::Right)?;
    /// tests.set_title("api tests")?;
    /// let found = server.query(PaneInfo::title().eq("api tests"))?;
    /// assert_eq!(found.one()?.pane, tests);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and as [`explain`](Self::explain).
    pub fn query<T: Record>(&self, query: impl Into<Query<T>>) -> Result<Selection<T>> {
        let query = query.into();
        let Division { in_tmux, local, .. } = query.divide()?;
        if local.has_relation() {
            return Ok(self.snapshot()?.matching(&query.filter));
        }
        let listing = plan::listing(T::KIND);
        let mut rows: Vec<T> = match in_tmux {
            Some(filter) => self.tmux.call().list_where(listing, filter)?,
            None => self.tmux.call().list(listing)?,
        };
        rows.retain(|row| local.holds_alone(row));
        if T::KIND != Kind::Client {
            // tmux lists a window, and its panes, once for each place that the window has.
            let mut seen = HashSet::new();
            rows.retain(|row| seen.insert(row.row_id()));
        }
        Ok(Selection::new(rows).described(&query.filter))
    }

    /// Returns what [`query`](Self::query) would do, without talking to tmux.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::PaneInfo;
    ///
    /// let filter = PaneInfo::width().gt(80).and(PaneInfo::title().eq_ignore_case("API"));
    /// let plan = server.explain(filter)?;
    /// assert!(plan.tmux_filter.is_some_and(|format| format.contains("pane_width")));
    /// assert_eq!(plan.local[0].filter, r#"title is, in any case, "API""#);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if the filter nests more than 32 deep, or if
    /// [`Pushdown::Require`] cannot be met.
    pub fn explain<T: Record>(&self, query: impl Into<Query<T>>) -> Result<Plan> {
        Ok(query.into().divide()?.plan)
    }
}
