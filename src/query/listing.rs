//! The commands that list a server's objects, and reading what they print.

use std::collections::HashSet;

use crate::base::error::{Kind, Result};
use crate::base::text::Text;
use crate::command::format::{Format, plain};
use crate::command::{Command, Fields, Row, Rows};
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::session::{Session, SessionInfo};
use crate::objects::window::{Linked, WindowInfo};
use crate::record::table::Table;

/// The command that lists every object of `kind`.
pub(super) fn of(kind: Kind) -> Command {
    Command::new(format!("list-{kind}s")).flag("-a", matches!(kind, Kind::Window | Kind::Pane))
}

/// The listings that a snapshot is made from.
pub(super) fn whole_server() -> [Command; 4] {
    [
        of(Kind::Session).printing::<SessionInfo>(),
        of(Kind::Window).printing::<Linked<WindowInfo>>(),
        of(Kind::Pane).printing::<PaneInfo>(),
        of(Kind::Client).printing::<ClientInfo>(),
    ]
}

/// A record, with the session that it was listed in and the values of some more columns.
pub(super) struct Extended<T> {
    pub record: T,
    pub session: Session,
    pub values: Vec<Text>,
}

const TAG: &str = "<Extended>";

/// The command that lists every `T` for which `filter` holds, with `columns` after its own.
pub(super) fn extended<T: Table>(columns: &[Format], filter: Option<Format>) -> Command {
    let mut start = String::from(TAG);
    T::columns(&mut start);
    Session::columns(&mut start);
    let template = columns.iter().fold(plain(start), |template, column| {
        template.followed_by(column.clone()).followed_by("|")
    });
    let template = match filter {
        // An object that is left out gets a line too, so that an empty one shows a lost row.
        Some(filter) => filter.choose(template, "|"),
        None => template,
    };
    of(T::KIND).arg("-F").arg(template)
}

pub(super) fn read<T: Table>(rows: &Rows, columns: usize) -> Result<Vec<Extended<T>>> {
    rows.each(TAG, |fields: &mut Fields<'_>| {
        Ok(Extended {
            record: T::read(fields)?,
            session: Row::read(fields)?,
            values: (0..columns)
                .map(|_| fields.next("a column"))
                .collect::<Result<_>>()?,
        })
    })
}

/// tmux lists a window, and its panes, once for each place that the window has.
pub(super) fn keep_each_once<R, T: Table>(rows: &mut Vec<R>, record: impl Fn(&R) -> &T) {
    if T::KIND != Kind::Client {
        let mut seen = HashSet::new();
        rows.retain(|row| seen.insert(record(row).row_id()));
    }
}
