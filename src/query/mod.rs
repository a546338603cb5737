//! Reading many objects at once, and filtering them.
//!
//! Each field of a record, such as [`PaneInfo::width()`](crate::PaneInfo::width()), makes a
//! [`Filter`]. [`Server::query`] lists the objects that pass one, as a [`Selection`]. A
//! [`Snapshot`] holds the whole server as it was at one instant, and is filtered with no further
//! call.
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! use tmuxkit::{PaneInfo, SessionInfo};
//!
//! server.new_session("play")?;
//! let at_work = PaneInfo::in_session(SessionInfo::name().eq("work"));
//! assert_eq!(server.query(&at_work)?.one()?.pane, work.pane);
//! assert_eq!(server.snapshot()?.matching(&at_work).len(), 1);
//! # Ok::<(), tmuxkit::Error>(())
//! ```

mod columns;
mod listing;
mod plan;
mod pushdown;
pub(crate) mod relation;
pub(crate) mod snapshot;
mod tagged;
mod walk;

use std::ffi::OsStr;

use crate::base::error::Result;
use crate::command::Operate;
use crate::objects::server::Server;
use crate::objects::tag::Tag;
pub use crate::record::filter::{Condition, Field, Filter, Operand, TreeFilter};
pub use crate::record::selection::{Listed, Selection};
use plan::Division;
pub use plan::{LocalPart, Plan, Pushdown};
pub use snapshot::Snapshot;
use tagged::TagSearch;
pub use walk::Record;

/// A filter for [`Server::query`], with a choice of how much of it tmux evaluates.
///
/// A filter converts into a query, so this type is needed only to change that choice, or to ask
/// for [`all`](Self::all) objects or for [`tagged`](Self::tagged) ones.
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
    /// If there is one, the filter passes everything.
    tag: Option<Tag>,
    pushdown: Pushdown,
}

impl<T: Record> Query<T> {
    /// Creates a query for the objects that pass `filter`.
    #[must_use]
    pub fn new(filter: impl Condition<T>) -> Self {
        Self {
            filter: filter.into(),
            tag: None,
            pushdown: Pushdown::default(),
        }
    }

    /// Creates a query for every object of its kind.
    #[must_use]
    pub fn all() -> Self {
        Self::new(TreeFilter::default())
    }

    /// Creates a query for the objects whose user option `@name` has exactly this value, whether it
    /// was set by [`tag`](crate::Split::tag) or by any other tool.
    ///
    /// A pane with no such option of its own has its window's, and a window has its session's. It
    /// never goes the other way, so a session is not found by the tag of one of its panes. Do not
    /// use a name that is also set with `set-option -s` or `-gw`: tmux lets such a value hide a
    /// pane's tags.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{NewWindow, PaneInfo, Query};
    ///
    /// let made = work.session.new_window(NewWindow::new().tag("agent", "reviewer #2"))?;
    /// let found = server.query(Query::<PaneInfo>::tagged("agent", "reviewer #2"))?;
    /// assert_eq!(found.one()?.pane, made.pane);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn tagged(name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        Self {
            tag: Some(Tag::new(name, value)),
            ..Self::all()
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
        self.operate(|server| server.find(&query.into()))
    }

    fn find<T: Record>(&self, query: &Query<T>) -> Result<Selection<T>> {
        if let Some(tag) = &query.tag {
            let rows = self.select(query, Vec::new())?.into_iter();
            let search = TagSearch::new(tag, T::KIND, query.pushdown)?;
            return Ok(Selection::from_iter(rows.map(|row| row.record)).described(search));
        }
        let Division { in_tmux, local, .. } = query.divide()?;
        if local.has_relation() {
            return Ok(self.snapshot()?.matching(&query.filter));
        }
        let listing = listing::of(T::KIND);
        let mut rows: Vec<T> = match in_tmux {
            Some(filter) => self.call().list_where(listing, filter)?,
            None => self.call().list(listing)?,
        };
        rows.retain(|row| local.holds_alone(row));
        listing::keep_each_once(&mut rows, |row| row);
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
    /// [`InvalidInput`](crate::Error::InvalidInput) if the filter nests more than 32 deep, if
    /// [`Pushdown::Require`] cannot be met, or for a name that no tag can have.
    pub fn explain<T: Record>(&self, query: impl Into<Query<T>>) -> Result<Plan> {
        let query = query.into();
        match &query.tag {
            Some(tag) => TagSearch::new(tag, T::KIND, query.pushdown)?.plan::<T>(),
            None => Ok(query.divide()?.plan),
        }
    }
}
