//! Reading and filtering in one call.

mod pushdown;
pub(crate) mod relation;
pub(crate) mod snapshot;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

use crate::base::error::{Error, Kind, Result};
use crate::base::text::Text;
use crate::command::{Command, format};
use crate::objects::server::Server;
use crate::record::filter::expr::{DEPTH_LIMIT, Expr};
use crate::record::filter::{Condition, Filter, TreeFilter};
use crate::record::selection::Selection;
pub use relation::Record;

/// A filter, and who evaluates it; see [`Server::query`]. A filter converts into one.
#[derive(Debug, Clone, PartialEq)]
pub struct Query<T> {
    filter: TreeFilter<T>,
    pushdown: Pushdown,
}

/// How much of a filter tmux evaluates. The result is the same; tmux then prints fewer rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pushdown {
    /// None of it.
    Never,
    /// The parts that it can evaluate exactly.
    #[default]
    Auto,
    /// All of it, or the query fails.
    Require,
}

/// What a query would do; see [`Server::explain`]. It displays as a short report.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The listings, which share one invocation.
    pub commands: Vec<Command>,
    /// The format that tmux is given with `-f`.
    pub tmux_filter: Option<Text>,
    /// The parts of the filter that are evaluated here.
    pub local: Vec<LocalPart>,
}

/// A part of a filter that tmux is not given.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalPart {
    /// The part, as it displays.
    pub filter: String,
    /// Why it stays here.
    pub reason: &'static str,
}

impl<T: Record> Query<T> {
    /// A query for the objects that pass `filter`.
    #[must_use]
    pub fn new(filter: impl Condition<T>) -> Self {
        Self {
            filter: filter.into(),
            pushdown: Pushdown::default(),
        }
    }

    /// How much of the filter tmux evaluates.
    #[must_use]
    pub fn pushdown(self, pushdown: Pushdown) -> Self {
        Self { pushdown, ..self }
    }

    /// The plan, and what is left to evaluate here.
    fn plan(&self) -> Result<(Plan, Expr)> {
        self.filter.expr.check_depth(DEPTH_LIMIT)?;
        let mut room = pushdown::ROOM;
        let translate = |part: Expr| {
            let format = match self.pushdown {
                Pushdown::Never => Err("pushdown is turned off"),
                _ if T::KIND == Kind::Client => {
                    Err("`list-clients` takes no filter before tmux 3.4")
                }
                _ => pushdown::translate(&part, T::KIND, &mut room),
            };
            (part, format)
        };
        let parts: Vec<_> = self
            .filter
            .expr
            .clone()
            .conjuncts()
            .into_iter()
            .map(translate)
            .collect();
        let whole_tree = parts
            .iter()
            .any(|(part, format)| format.is_err() && part.has_relation());
        let (mut pushed, mut kept, mut local) = (Vec::new(), Vec::new(), Vec::new());
        for (part, format) in parts {
            match format.and_then(|format| {
                if whole_tree {
                    Err("another part needs the whole server read")
                } else {
                    Ok(format)
                }
            }) {
                Ok(format) => pushed.push(format),
                Err(reason) => {
                    local.push(LocalPart {
                        filter: part.to_string(),
                        reason,
                    });
                    kept.push(part);
                }
            }
        }
        if self.pushdown == Pushdown::Require && !local.is_empty() {
            let parts: Vec<_> = local
                .iter()
                .map(|part| format!("{} ({})", part.filter, part.reason))
                .collect();
            return Err(Error::invalid(
                "query",
                format!(
                    "tmux cannot evaluate {}; use `Pushdown::Auto`",
                    parts.join(", ")
                ),
            ));
        }
        let tmux_filter = (!pushed.is_empty()).then(|| Text::from(format::all(&pushed).as_bytes()));
        let commands = if whole_tree {
            snapshot::commands().into()
        } else {
            vec![listing::<T>(tmux_filter.as_ref()).printing::<T>()]
        };
        Ok((
            Plan {
                commands,
                tmux_filter,
                local,
            },
            Expr::All(kept),
        ))
    }
}

fn listing<T: Record>(filter: Option<&Text>) -> Command {
    let command = Command::new(format!("list-{}s", T::KIND))
        .flag("-a", matches!(T::KIND, Kind::Window | Kind::Pane));
    command.opt(
        "-f",
        filter.map(|filter| OsStr::from_bytes(filter.as_bytes())),
    )
}

macro_rules! queries {
    ($($filter:ident),*) => {$(
        impl<T: Record> From<$filter<T>> for Query<T> {
            fn from(filter: $filter<T>) -> Self {
                Self::new(filter)
            }
        }

        impl<T: Record> From<&$filter<T>> for Query<T> {
            fn from(filter: &$filter<T>) -> Self {
                Self::new(filter.clone())
            }
        }
    )*};
}
queries!(Filter, TreeFilter);

impl Server {
    /// The sessions, windows, panes or clients that pass a filter, each once, from one invocation.
    ///
    /// # Errors
    /// The [usual errors](Error), and as [`explain`](Self::explain).
    pub fn query<T: Record>(&self, query: impl Into<Query<T>>) -> Result<Selection<T>> {
        let query = query.into();
        let (plan, local) = query.plan()?;
        if local.has_relation() {
            return Ok(self.snapshot()?.matching(&query.filter));
        }
        let mut rows: Vec<T> = self
            .tmux
            .call()
            .list(listing::<T>(plan.tmux_filter.as_ref()))?;
        let mut seen = HashSet::new();
        rows.retain(|row| {
            local.holds(row, &|_| false) && (T::KIND == Kind::Client || seen.insert(row.row_id()))
        });
        Ok(Selection::new(rows).described(&query.filter))
    }

    /// What [`query`](Self::query) would do. It does not talk to tmux.
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the filter nests more than 32 deep, or if
    /// [`Pushdown::Require`] cannot be met.
    pub fn explain<T: Record>(&self, query: impl Into<Query<T>>) -> Result<Plan> {
        Ok(query.into().plan()?.0)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.commands
            .iter()
            .try_for_each(|command| writeln!(f, "run:     {command}"))?;
        self.tmux_filter
            .iter()
            .try_for_each(|filter| writeln!(f, "in tmux: {filter}"))?;
        self.local
            .iter()
            .try_for_each(|part| writeln!(f, "here:    {} ({})", part.filter, part.reason))
    }
}
