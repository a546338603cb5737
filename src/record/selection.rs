//! The rows of a listing.

use std::fmt;
use std::ops::Deref;
use std::{slice, vec};

use super::filter::Filter;
use super::table::{Described, Table};
use crate::base::error::{Error, Result};

/// The rows of a listing, in tmux's order.
///
/// A selection derefs to a slice, and none of its methods talks to tmux.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// let sessions = server.sessions()?;
/// assert_eq!(sessions.len(), 1);
/// assert_eq!(sessions[0].name, "work");
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Selection<T> {
    rows: Vec<T>,
    /// The filters that led here, for errors.
    filters: Vec<String>,
}

/// A row that a [`Selection`] can look up by id. It cannot be implemented outside this crate.
pub trait Listed: Described {}

impl<T: Described> Listed for T {}

impl<T> Selection<T> {
    pub(crate) fn new(rows: Vec<T>) -> Self {
        Self {
            rows,
            filters: Vec::new(),
        }
    }

    /// Notes a filter that led to these rows, for errors to name.
    pub(crate) fn described(mut self, filter: impl fmt::Display) -> Self {
        self.filters.push(filter.to_string());
        self
    }

    /// Returns the rows that pass `filter`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::WindowInfo;
    ///
    /// let logs = work.session.new_window("logs")?;
    /// let found = work.session.windows()?.matching(&WindowInfo::name().eq("logs"));
    /// assert_eq!(found.one()?.window, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn matching<R: Table>(&self, filter: &Filter<R>) -> Self
    where
        T: AsRef<R> + Clone,
    {
        self.keep(|row| filter.matches(row.as_ref()))
            .described(filter)
    }

    /// Returns the rows for which `predicate` holds.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// server.new_session("playground")?;
    /// let long_names = server.sessions()?.filter(|session| session.name.as_bytes().len() > 4);
    /// assert_eq!(long_names.one()?.name, "playground");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn filter(&self, predicate: impl FnMut(&T) -> bool) -> Self
    where
        T: Clone,
    {
        self.keep(predicate).described("a closure")
    }

    pub(crate) fn keep(&self, mut predicate: impl FnMut(&T) -> bool) -> Self
    where
        T: Clone,
    {
        Self {
            rows: self.iter().filter(|row| predicate(row)).cloned().collect(),
            filters: self.filters.clone(),
        }
    }
}

impl<T: Listed> Selection<T> {
    /// Returns the one row with this id.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let sessions = server.sessions()?;
    /// assert_eq!(sessions.by_id(work.session.id())?.name, "work");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotFound`](Error::NotFound), or [`Ambiguous`](Error::Ambiguous) if the id has several rows
    /// because its window is in several places. A direct lookup such as
    /// [`Server::pane`](crate::Server::pane) is never ambiguous.
    pub fn by_id(&self, id: T::Id) -> Result<&T> {
        let rows = self.iter().filter(|row| row.row_id() == id).collect();
        only(rows, || id.to_string(), T::LOOKUP)
    }

    /// Returns the only row.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// assert!(server.sessions()?.one().is_err());
    /// server.new_session("work")?;
    /// assert_eq!(server.sessions()?.one()?.name, "work");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotFound`](Error::NotFound) if there is no row, and [`Ambiguous`](Error::Ambiguous) if
    /// there are several. Both name the filters that were applied.
    pub fn one(&self) -> Result<&T> {
        let target = || match self.filters.as_slice() {
            [] => "in this listing".into(),
            filters => format!("matching {}", filters.join(" and ")),
        };
        let advice = "narrow it down with `matching`, or go through every row";
        only(self.iter().collect(), target, advice)
    }

    /// Takes the only row out of the selection.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let session = server.sessions()?.into_one()?;
    /// assert_eq!(session.name, "work");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`one`](Self::one).
    pub fn into_one(mut self) -> Result<T> {
        self.one()?;
        Ok(self.rows.swap_remove(0))
    }
}

/// The one row in `rows`. An error calls it `target`, and gives `advice` if there are several.
fn only<'a, T: Listed>(
    rows: Vec<&'a T>,
    target: impl Fn() -> String,
    advice: &'static str,
) -> Result<&'a T> {
    match rows[..] {
        [] => Err(Error::not_found(T::KIND, target())),
        [row] => Ok(row),
        _ => Err(Error::Ambiguous {
            kind: T::KIND,
            target: target(),
            matches: rows.into_iter().map(T::label).collect(),
            advice,
        }),
    }
}

impl<T> Deref for Selection<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.rows
    }
}

impl<T> IntoIterator for Selection<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Selection<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.iter()
    }
}

impl<T> FromIterator<T> for Selection<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        Self::new(rows.into_iter().collect())
    }
}

impl<T: PartialEq> PartialEq for Selection<T> {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
    }
}

impl<T: Eq> Eq for Selection<T> {}

impl<T: fmt::Debug> fmt::Debug for Selection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows.fmt(f)
    }
}

impl<T> Default for Selection<T> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}
