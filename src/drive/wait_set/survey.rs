//! One invocation that lists many panes and captures some of them.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use bstr::ByteSlice;

use crate::base::error::Result;
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::command::format::{Format, plain, variable};
use crate::command::{Command, Daemon, Fields, Operate, Row, unique};
use crate::drive::exit::Ending;
use crate::drive::grid::{Scroll, missing_capture};
use crate::objects::pane::Pane;
use crate::objects::window::Window;
use crate::record::declare::row;

/// The most captures in one invocation. The daemon serves nobody else meanwhile.
const MOST_CAPTURES: usize = 200;

/// Up to this many panes are picked out of the listing by tmux. For more, the filter costs more
/// than it saves.
const MOST_FILTERED: usize = 50;

row! {
    #[derive(Clone, PartialEq)]
    Whereabouts {
        pane: Pane = "pane_id",
        window: Window = "window_id",
        /// The second in which a pane of the window last printed.
        activity: Text = "window_activity",
        height: u32 = "pane_height",
    }
}

/// One pane in the listing. tmux has each of its columns at hand, so it is cheap.
#[derive(Clone, PartialEq)]
pub(super) struct PaneRow {
    whereabouts: Whereabouts,
    pub scroll: Scroll,
    pub ending: Ending,
}

impl Row for PaneRow {
    const TAG: &'static str = "<PaneRow>";

    fn columns(template: &mut String) {
        Whereabouts::columns(template);
        Scroll::columns(template);
        Ending::columns(template);
    }

    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        Ok(Self {
            whereabouts: Row::read(fields)?,
            scroll: Row::read(fields)?,
            ending: Row::read(fields)?,
        })
    }
}

/// What to ask a daemon.
#[derive(Default)]
pub(super) struct Questions {
    panes: Vec<PaneId>,
    captures: Vec<Command>,
}

impl Questions {
    pub fn list(&mut self, pane: &Pane) {
        self.panes.push(pane.id());
    }

    /// Adds `captures` if there is room, and returns their places among the survey's.
    pub fn capture(&mut self, captures: Vec<Command>) -> Option<Range<usize>> {
        let places = self.captures.len()..self.captures.len() + captures.len();
        if places.end > MOST_CAPTURES {
            return None;
        }
        self.captures.extend(captures);
        Some(places)
    }

    /// Fails as a whole if a pane that is to be captured has gone.
    pub fn ask(self, daemon: &Daemon) -> Result<Survey> {
        let asked = daemon.clock().now();
        let count = self.captures.len();
        let filter = (self.panes.len() <= MOST_FILTERED).then(|| is_one_of(&self.panes));
        let list = Command::new("list-panes").arg("-a").opt("-f", filter);
        let divider = unique();
        let mut call = daemon.call();
        for capture in self.captures {
            call = call.then(capture).support(Command::print(&divider));
        }
        // The listing comes last, so that its hook cannot come between it and the captures.
        let mut rows = call.then(list.printing::<PaneRow>()).rows()?;

        let divider = divider + "\n";
        let mut captures: Vec<Vec<u8>> = rows.bytes.split_str(&divider).map(Vec::from).collect();
        rows.bytes = captures.pop().unwrap_or_default();
        if captures.len() != count {
            return Err(missing_capture());
        }
        let by_id = |listed: PaneRow| (listed.whereabouts.pane.id(), listed);
        Ok(Survey {
            asked,
            panes: rows.all()?.into_iter().map(by_id).collect(),
            captures,
        })
    }
}

fn is_one_of(panes: &[PaneId]) -> Format {
    let ids: String = panes.iter().map(|id| format!("{id}.")).collect();
    let pattern = plain("*")
        .followed_by(variable("pane_id"))
        .followed_by(".*");
    plain(ids).matches(pattern)
}

/// A daemon's panes at one instant.
pub(super) struct Survey {
    /// A time before that instant.
    pub asked: Instant,
    panes: HashMap<PaneId, PaneRow>,
    captures: Vec<Vec<u8>>,
}

impl Survey {
    /// A survey that shows nothing, so that each member asks for itself.
    pub fn blank(asked: Instant) -> Self {
        Self {
            asked,
            panes: HashMap::new(),
            captures: Vec::new(),
        }
    }

    /// `None` does not prove that the pane has gone: tmux drops a row whose filter it gave up on.
    pub fn listed(&self, pane: &Pane) -> Option<&PaneRow> {
        self.panes.get(&pane.id())
    }

    pub fn captures(&self, places: Range<usize>) -> Option<Vec<Vec<u8>>> {
        self.captures.get(places).map(Vec::from)
    }
}
