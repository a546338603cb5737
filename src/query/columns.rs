//! Queries whose rows have columns of the caller's own.

use std::collections::HashSet;
use std::ffi::OsStr;

use super::listing::{self, Extended, keep_each_once, read};
use super::plan::Division;
use super::tagged::TagSearch;
use super::{Query, Record};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::Operate;
use crate::command::format::{self, Format};
use crate::objects::server::Server;

impl Server {
    /// As [`query`](Self::query), and each record comes with the values of some tmux formats.
    ///
    /// It is still one invocation, and the values can hold any bytes. tmux expands a format for a
    /// session or a window in its active pane, so that pane's own `@name` hides theirs.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::{NewSession, PaneInfo, Query};
    ///
    /// let work = server.new_session(NewSession::named("work").tag("agent", "reviewer"))?;
    /// let panes = server.query_with(Query::<PaneInfo>::all(), ["#{@agent}", "in #S"])?;
    /// let (info, [agent, place]) = &panes[0];
    /// assert_eq!(info.pane, work.pane);
    /// assert_eq!(format!("{agent} {place}"), "reviewer in work");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`query`](Self::query), and [`InvalidInput`](crate::Error::InvalidInput) for an
    /// unclosed `#{`.
    pub fn query_with<T: Record, const N: usize>(
        &self,
        query: impl Into<Query<T>>,
        formats: [impl AsRef<OsStr>; N],
    ) -> Result<Vec<(T, [Text; N])>> {
        let columns = formats.iter().map(|text| format::column_of(text.as_ref()));
        let columns = columns.collect::<Result<_>>()?;
        let rows = self.operate(|server| server.select(&query.into(), columns))?;
        let pair = |row: Extended<T>| {
            let mut values = row.values.into_iter();
            let values = [(); N].map(|()| values.next().unwrap_or_default());
            (row.record, values)
        };
        Ok(rows.into_iter().map(pair).collect())
    }

    /// The rows that pass `query`, with the values of `columns` first among their values.
    pub(super) fn select<T: Record>(
        &self,
        query: &Query<T>,
        mut columns: Vec<Format>,
    ) -> Result<Vec<Extended<T>>> {
        let Division { in_tmux, local, .. } = query.divide()?;
        let mut found = Vec::new();
        if let Some(tag) = &query.tag {
            let search = TagSearch::new(tag, T::KIND, query.pushdown)?;
            columns.push(search.column());
            let call = self.call();
            let call = call.then(listing::extended::<T>(&columns, search.filter()));
            if let Some(rows) = search.ask_owners(call)?.listing()? {
                found = search.keep(read(&rows, columns.len())?, &rows)?;
            }
        } else if local.has_relation() {
            let extra = listing::extended::<T>(&columns, None);
            if let Some((snapshot, rows)) = self.snapshot_beside(Some(extra))? {
                let matching = snapshot.matching(&query.filter);
                let ids: HashSet<_> = matching.iter().map(T::row_id).collect();
                found = read(&rows, columns.len())?;
                found.retain(|row: &Extended<T>| ids.contains(&row.record.row_id()));
            }
        } else {
            let call = self.call().then(listing::extended::<T>(&columns, in_tmux));
            if let Some(rows) = call.listing()? {
                found = read(&rows, columns.len())?;
                found.retain(|row| local.holds_alone(&row.record));
            }
        }
        keep_each_once(&mut found, |row| &row.record);
        Ok(found)
    }
}
