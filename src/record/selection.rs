//! The rows of a listing.

use std::fmt;
use std::ops::Deref;

use super::filter::Filter;
use super::table::{Described, Table};
use crate::base::error::{Error, Result};

/// Rows read from tmux, in tmux's order. It derefs to a slice, and nothing on it talks to tmux.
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

    pub(crate) fn described(mut self, filter: impl fmt::Display) -> Self {
        self.filters.push(filter.to_string());
        self
    }

    /// The rows that pass `filter`.
    #[must_use]
    pub fn matching<R: Table>(&self, filter: &Filter<R>) -> Self
    where
        T: AsRef<R> + Clone,
    {
        self.keep(|row| filter.matches(row.as_ref()))
            .described(filter)
    }

    /// The rows for which `predicate` holds.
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
    /// The one row with this id.
    ///
    /// # Errors
    /// [`NotFound`](Error::NotFound), or [`Ambiguous`](Error::Ambiguous) if a shared window gives
    /// the id several rows. A point lookup such as [`Server::pane`](crate::Server::pane) has no
    /// such trouble.
    pub fn by_id(&self, id: T::Id) -> Result<&T> {
        only(
            self.iter().filter(|row| row.row_id() == id).collect(),
            || id.to_string(),
            T::LOOKUP,
        )
    }

    /// The only row.
    ///
    /// # Errors
    /// [`NotFound`](Error::NotFound) or [`Ambiguous`](Error::Ambiguous), naming the filters.
    pub fn one(&self) -> Result<&T> {
        let target = || match self.filters.as_slice() {
            [] => "in this listing".into(),
            filters => format!("matching {}", filters.join(" and ")),
        };
        only(
            self.iter().collect(),
            target,
            "narrow it down with `matching`, or go through every row",
        )
    }

    /// The only row, owned.
    ///
    /// # Errors
    /// As [`one`](Self::one).
    pub fn into_one(mut self) -> Result<T> {
        self.one()?;
        Ok(self.rows.swap_remove(0))
    }
}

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
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Selection<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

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
