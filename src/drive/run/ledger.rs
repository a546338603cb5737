//! A pane's jobs, and the callers that are waiting to start one.
//!
//! They are listed in a pane option, so that any process finds them and they go with the pane. The
//! value is a revision and then the entries, with a `;` between two. Each [`Change`] makes a new
//! revision. Nothing here reaches tmux.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::random::random;
use crate::base::text::Text;
use crate::drive::prompt::{Fingerprint, Trust};

/// How many jobs a pane remembers.
const KEPT: usize = 32;
pub(super) const REVISION_LENGTH: usize = 12;
/// The stored word for each route and each interest, in the order of their declarations.
const ROUTES: [(&str, Route); 2] = [("staged", Route::Staged), ("typed", Route::Typed)];
const INTERESTS: [(&str, Interest); 3] = [
    ("caller", Interest::Caller),
    ("anyone", Interest::Anyone),
    ("past", Interest::Past),
];

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Ledger {
    /// `None` if the pane has no entries, or only those of callers that have joined the queue.
    pub revision: Option<String>,
    /// How many bytes the value has. A caller that joins the queue changes only this.
    pub length: usize,
    /// The oldest comes first.
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Entry {
    pub id: u64,
    pub interest: Interest,
    pub phase: Phase,
}

/// Who may still ask about a job.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Interest {
    /// Only the `run` that started it, which takes the entry away when it has its answer.
    Caller,
    /// Anybody, since a `Job` has been given out.
    Anyone,
    /// Only those who have that `Job`, since a later one has taken its place.
    Past,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Phase {
    /// The caller that attends to this stage is waiting for its turn. One look at the pane takes it
    /// this long.
    Queued(PathBuf, Duration),
    Live(Live),
    Ended(Ended),
}

/// How a job's command gets to its shell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// Through its stage, where the shell also logs its status.
    Staged,
    /// As keys. The shell knows nothing of the stage, which only shows who is waiting for the job.
    Typed,
}

impl Route {
    pub fn trust(self) -> Trust {
        match self {
            Self::Staged => Trust::Proof,
            Self::Typed => Trust::Vouched,
        }
    }
}

/// A job whose status nobody has collected yet.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Live {
    pub stage: PathBuf,
    pub route: Route,
    /// The pane's first process.
    pub first: u32,
    /// The process that was in front: the shell, or the wrapper that it is behind.
    pub front: u32,
    pub origin: Origin,
    /// The prompt at which it was started.
    pub prompt: Fingerprint,
    /// How many lines it had printed, if it was cut short and its shell has been asked for `$?`.
    pub asked: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Ended {
    pub status: i32,
    pub origin: Origin,
    /// How many lines it printed, if no marker shows where they end.
    pub lines: Option<usize>,
    /// Whether output may be missing from those, as when stdout and stderr took different ways.
    pub partial: bool,
    /// What stood between its markers. A later program can write there too.
    pub output: Option<Fingerprint>,
}

/// Where in its pane a job's output starts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Origin {
    /// How many rows of history the pane had.
    pub history: u32,
    /// How many more rows come before the output, at least. It is 0 in an entry of 0.2.0.
    pub row: u32,
    /// Where it is in the pane's log, if the job is logged.
    pub log: Option<InLog>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct InLog {
    /// The id of the log's store.
    pub store: u64,
    /// An offset that is just before the first marker.
    pub start: u64,
    /// The offset at which the output ends, if the job has been collected and the log showed that.
    pub end: Option<u64>,
    /// Whether that may not be all of the output, as when stdout and stderr took different ways.
    pub is_partial: bool,
}

impl InLog {
    fn parse(text: &str) -> Option<Self> {
        let [store, start, end, is_partial] = Vec::from_iter(text.split('-')).try_into().ok()?;
        Some(Self {
            store: u64::from_str_radix(store, 16).ok()?,
            start: start.parse().ok()?,
            end: end.parse().ok(),
            is_partial: is_partial.parse().ok()?,
        })
    }
}

impl fmt::Display for InLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.end.map(|end| end.to_string()).unwrap_or_default();
        write!(
            f,
            "{:x}-{}-{end}-{}",
            self.store, self.start, self.is_partial
        )
    }
}

/// What a caller can do to a ledger. Each number is the id of an entry.
#[derive(Debug)]
pub(super) enum Change {
    /// Leaves the entries as they are.
    None,
    /// Puts an entry in the place of the one with its id, or else at the end. It also takes away
    /// these others, which nobody can want now.
    Replace(Entry, Vec<u64>),
    /// Takes away the entry of a caller that has given up, or of a job whose status is lost.
    Remove(u64),
    /// Takes a caller out of the queue, unless it has started its job by now.
    Leave(u64),
    /// Has a `run` leave its job's status for others.
    Share(u64),
    /// Notes that the shell has been asked for the status of a job that printed this many lines.
    Ask(u64, usize),
    /// Notes how a job ended.
    End(u64, Ended),
    /// The same for the job's own `run`, which takes the entry away unless it has been shared.
    Finish(u64, Ended),
}

impl Live {
    pub fn ended(&self, status: i32, lines: Option<usize>, partial: bool) -> Ended {
        Ended {
            status,
            origin: self.origin,
            lines,
            partial,
            output: None,
        }
    }
}

impl Entry {
    /// The stage in which its shell logs the status of a job that has not been collected.
    pub fn log(&self) -> Option<&Path> {
        let live = self.live().filter(|live| live.route == Route::Staged)?;
        Some(&live.stage)
    }

    /// Whether it is a job that has not been collected, and of whose end only the screen tells.
    pub fn is_typed(&self) -> bool {
        self.live().is_some_and(|live| live.route == Route::Typed)
    }

    pub fn live(&self) -> Option<&Live> {
        match &self.phase {
            Phase::Live(live) => Some(live),
            _ => None,
        }
    }

    pub fn stage(&self) -> Option<&Path> {
        match &self.phase {
            Phase::Queued(stage, _) | Phase::Live(Live { stage, .. }) => Some(stage),
            Phase::Ended(_) => None,
        }
    }

    /// What `change` leaves of it.
    fn after(mut self, change: &Change) -> Option<Self> {
        use Change::{Ask, End, Finish, Leave, Remove, Replace, Share};
        let (own, is_private) = (self.id, self.interest == Interest::Caller);
        match (change, &mut self.phase) {
            (Replace(_, done), _) if done.contains(&own) => return None,
            (Replace(new, _), Phase::Ended(_)) if new.live().is_some() => {
                self.interest = Interest::Past;
            }
            (&Remove(id), Phase::Queued(..) | Phase::Live(_)) if id == own => return None,
            (&Leave(id), Phase::Queued(..)) if id == own => return None,
            (&Share(id), _) if id == own && is_private => self.interest = Interest::Anyone,
            (&Ask(id, lines), Phase::Live(live)) if id == own => live.asked = Some(lines),
            (&Finish(id, _), _) if id == own && is_private => return None,
            (&(End(id, ended) | Finish(id, ended)), Phase::Live(_)) if id == own => {
                self.phase = Phase::Ended(ended);
            }
            _ => {}
        }
        Some(self)
    }

    fn parse(text: &str) -> Option<Self> {
        let fields = Vec::from_iter(text.split(':'));
        let ([id, interest], fields) = fields.split_first_chunk()?;
        let origin = |history: &str, newer: &[&str]| {
            Some(Origin {
                history: history.parse().ok()?,
                row: newer.first().map_or(Some(0), |row| row.parse().ok())?,
                log: newer.last().and_then(|text| InLog::parse(text)),
            })
        };
        let phase = match *fields {
            ["queued", stage, ref newer @ ..] => {
                let cost = newer.first().and_then(|cost| cost.parse::<u16>().ok());
                Phase::Queued(
                    stage.into(),
                    Duration::from_millis(cost.unwrap_or_default().into()),
                )
            }
            ["ended", status, history, lines, partial, ref newer @ ..] => Phase::Ended(Ended {
                status: status.parse().ok()?,
                origin: origin(history, newer)?,
                lines: lines.parse().ok(),
                partial: partial.parse().ok()?,
                output: newer.get(1).and_then(|text| Fingerprint::parse(text)),
            }),
            [
                route,
                stage,
                first,
                front,
                history,
                prompt,
                asked,
                ref newer @ ..,
            ] => Phase::Live(Live {
                route: ROUTES.iter().find(|(word, _)| *word == route)?.1,
                stage: stage.into(),
                first: first.parse().ok()?,
                front: front.parse().ok()?,
                origin: origin(history, newer)?,
                prompt: Fingerprint::parse(prompt)?,
                asked: asked.parse().ok(),
            }),
            _ => return None,
        };
        Some(Self {
            id: u64::from_str_radix(id, 16).ok()?,
            interest: INTERESTS.iter().find(|(word, _)| word == interest)?.1,
            phase,
        })
    }
}

impl Ledger {
    /// Reads the option's value. What cannot be read is left out.
    pub fn parse(option: &Text) -> Self {
        let (length, option) = (option.len(), option.to_string());
        let is_revision = |text: &str| {
            text.len() == REVISION_LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let (revision, entries) = option.split_once(';').unwrap_or_default();
        Self {
            revision: is_revision(revision).then(|| revision.into()),
            length,
            entries: entries.split(';').filter_map(Entry::parse).collect(),
        }
    }

    pub fn find(&self, id: u64) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    /// The next revision.
    pub fn after(&self, change: &Change) -> Self {
        let others = self.entries.iter().cloned();
        let mut entries = Vec::from_iter(others.filter_map(|entry| entry.after(change)));
        if let Change::Replace(new, _) = change {
            match entries.iter_mut().find(|entry| entry.id == new.id) {
                Some(place) => *place = new.clone(),
                None => entries.push(new.clone()),
            }
        }
        let is_past = |entry: &Entry| entry.interest == Interest::Past;
        while entries.len() > KEPT
            && let Some(oldest) = entries.iter().position(is_past)
        {
            entries.remove(oldest);
        }
        let revision = (!entries.is_empty()).then(|| format!("{:0REVISION_LENGTH$x}", random()));
        let mut next = Self {
            revision,
            length: 0,
            entries,
        };
        next.length = next.to_string().len();
        next
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.revision.as_deref().unwrap_or_default())?;
        self.entries
            .iter()
            .try_for_each(|entry| write!(f, ";{entry}"))
    }
}

/// An entry is its fields, with a `:` between two. A stage's path holds neither that nor a `;`.
/// New fields go at the end, where 0.2.0 passes over them.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: Option<usize>| count.map(|count| count.to_string()).unwrap_or_default();
        write!(f, "{:x}:{}:", self.id, INTERESTS[self.interest as usize].0)?;
        match &self.phase {
            Phase::Queued(stage, cost) => {
                write!(f, "queued:{}:{}", stage.display(), cost.as_millis())
            }
            Phase::Live(live) => {
                let (route, _) = ROUTES[live.route as usize];
                write!(f, "{route}:{}:{}:", live.stage.display(), live.first)?;
                write!(f, "{}:{}:{}:", live.front, live.origin.history, live.prompt)?;
                write!(f, "{}:{}", count(live.asked), live.origin.row)?;
                live.origin.log.map_or(Ok(()), |log| write!(f, ":{log}"))
            }
            Phase::Ended(ended) => {
                write!(f, "ended:{}:{}:", ended.status, ended.origin.history)?;
                write!(f, "{}:{}:", count(ended.lines), ended.partial)?;
                write!(f, "{}", ended.origin.row)?;
                ended
                    .output
                    .map_or(Ok(()), |output| write!(f, ":{output}"))?;
                ended.origin.log.map_or(Ok(()), |log| write!(f, ":{log}"))
            }
        }
    }
}

#[cfg(test)]
#[path = "../../../tests/inside/ledger.rs"]
mod tests;
