//! Decides which parts of a filter tmux evaluates, and which this process does.

use std::fmt;

use super::listing;
use super::pushdown;
use super::walk::Record;
use crate::base::error::{Error, Kind, Result};
use crate::base::text::Text;
use crate::command::format::Format;
use crate::command::{Command, format};
use crate::record::filter::expr::{DEPTH_LIMIT, Expr};

/// How much of a filter tmux evaluates. This process evaluates the rest.
///
/// The choice does not change which rows are returned. The more tmux evaluates, the fewer rows it
/// has to print.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pushdown {
    /// tmux evaluates none of the filter.
    Never,
    /// tmux evaluates the parts for which it gives exactly the same answer.
    #[default]
    Auto,
    /// tmux evaluates all of the filter, or the query fails.
    Require,
}

/// What a query would do, as [`Server::explain`](crate::Server::explain) returns it.
///
/// A plan displays as a short report.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The commands that list the rows. They share one invocation.
    pub commands: Vec<Command>,
    /// The format that tmux is given with `-f`.
    pub tmux_filter: Option<Text>,
    /// The parts of the filter that this process evaluates.
    pub local: Vec<LocalPart>,
}

/// A part of a filter that tmux is not given.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalPart {
    /// The part, as it displays.
    pub filter: String,
    /// Why tmux is not given it.
    pub reason: &'static str,
}

/// A filter, divided between tmux and this process.
pub(super) struct Division {
    pub plan: Plan,
    /// The part that tmux evaluates.
    pub in_tmux: Option<Format>,
    /// What is left for this process to evaluate.
    pub local: Expr,
}

impl Division {
    pub fn of<T: Record>(filter: &Expr, pushdown: Pushdown) -> Result<Self> {
        filter.check_depth(DEPTH_LIMIT)?;
        let mut room = pushdown::ROOM;
        let mut translate = |expr: &Expr| match (pushdown, T::KIND) {
            (Pushdown::Never, _) => Err("pushdown is turned off"),
            (_, Kind::Client) => Err("`list-clients` takes no filter before tmux 3.4"),
            (_, kind) => pushdown::translate(expr, kind, &mut room),
        };
        let conjuncts = filter.clone().conjuncts().into_iter();
        let parts: Vec<_> = conjuncts.map(|expr| (translate(&expr), expr)).collect();
        let mut untranslated = parts.iter().filter(|(format, _)| format.is_err());
        let needs_snapshot = untranslated.any(|(_, expr)| expr.has_relation());

        let mut pushed = Vec::new();
        let mut kept = Vec::new();
        let mut local = Vec::new();
        for (format, expr) in parts {
            let reason = match format {
                Ok(_) if needs_snapshot => "another part needs the whole server read",
                Ok(format) => {
                    pushed.push(format);
                    continue;
                }
                Err(reason) => reason,
            };
            let filter = expr.to_string();
            local.push(LocalPart { filter, reason });
            kept.push(expr);
        }
        if pushdown == Pushdown::Require && !local.is_empty() {
            return Err(cannot_push_down(&local));
        }

        let in_tmux = (!pushed.is_empty()).then(|| format::all(&pushed));
        let tmux_filter = in_tmux.as_ref().map(|filter| Text::from(filter.as_bytes()));
        let commands = if needs_snapshot {
            listing::whole_server().into()
        } else {
            vec![
                listing::of(T::KIND)
                    .opt("-f", in_tmux.as_ref())
                    .printing::<T>(),
            ]
        };
        Ok(Self {
            plan: Plan {
                commands,
                tmux_filter,
                local,
            },
            in_tmux,
            local: Expr::All(kept),
        })
    }
}

fn cannot_push_down(parts: &[LocalPart]) -> Error {
    let shown = |part: &LocalPart| format!("{} ({})", part.filter, part.reason);
    let parts = parts.iter().map(shown).collect::<Vec<_>>().join(", ");
    let reason = format!("tmux cannot evaluate {parts}; use `Pushdown::Auto`");
    Error::invalid("query", reason)
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for command in &self.commands {
            writeln!(f, "run:     {command}")?;
        }
        if let Some(filter) = &self.tmux_filter {
            writeln!(f, "in tmux: {filter}")?;
        }
        for part in &self.local {
            writeln!(f, "here:    {} ({})", part.filter, part.reason)?;
        }
        Ok(())
    }
}
