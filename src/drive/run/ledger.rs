//! A pane's jobs, and the callers that are waiting to start one.
//!
//! They are listed in a pane option, so that any process finds them and they go with the pane. The
//! value is a revision and then the entries, with a `;` between two. Each change makes a new
//! revision, and tmux makes it only if the old one is still there.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::base::error::Result;
use crate::base::random::random;
use crate::base::text::Text;
use crate::command::format::{Format, plain, variable};
use crate::command::{Call, Failure, Guard, Obstacle, Operate, refuse_if};
use crate::drive::prompt::Fingerprint;
use crate::host::{Host, tools};
use crate::objects::pane::Pane;
use crate::record::declare::row;

/// The option. Rows read it too, by this name.
const OPTION: &str = "@tmuxkit-jobs";
/// How many jobs a pane remembers.
const KEPT: usize = 32;
const REVISION_LENGTH: usize = 12;

row! {
    Stored {
        ledger: Text = "@tmuxkit-jobs",
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::drive) struct Ledger {
    /// `None` if the pane has no entries.
    revision: Option<String>,
    /// The oldest comes first.
    pub(super) entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Entry {
    pub id: u64,
    pub interest: Interest,
    pub state: State,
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
pub(super) enum State {
    /// The caller that attends to this stage is waiting for its turn.
    Queued(PathBuf),
    Live(Live),
    Ended(Ended),
}

/// A job whose status nobody has collected yet.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Live {
    pub stage: PathBuf,
    /// Whether its text was typed, so that the shell knows nothing of the stage.
    pub typed: bool,
    /// The pane's first process.
    pub first: u32,
    /// The process that was in front: the shell, or the wrapper that it is behind.
    pub front: u32,
    /// How many rows of history the pane had.
    pub history: u32,
    /// The prompt at which it was started.
    pub prompt: Fingerprint,
    /// How many lines it had printed, if it was cut short and its shell has been asked for `$?`.
    pub asked: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Ended {
    pub status: i32,
    pub history: u32,
    /// How many lines it printed, if no marker shows where they end.
    pub lines: Option<usize>,
    /// Whether stdout and stderr reached the terminal by different ways.
    pub split: bool,
}

impl Entry {
    pub fn live(&self) -> Option<&Live> {
        match &self.state {
            State::Live(live) => Some(live),
            _ => None,
        }
    }

    pub fn stage(&self) -> Option<&Path> {
        match &self.state {
            State::Queued(stage) | State::Live(Live { stage, .. }) => Some(stage),
            State::Ended(_) => None,
        }
    }
}

impl Ledger {
    /// Reads the option's value. What cannot be read is left out.
    pub fn parse(option: &Text) -> Self {
        let option = option.to_str().unwrap_or_default();
        let is_revision = |text: &str| {
            text.len() == REVISION_LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        match option.split_once(';') {
            Some((revision, entries)) if is_revision(revision) => Self {
                revision: Some(revision.into()),
                entries: entries.split(';').filter_map(Entry::parse).collect(),
            },
            _ => Self::default(),
        }
    }

    pub(super) fn read(pane: &Pane) -> Result<Self> {
        Ok(Self::parse(&pane.read::<Stored>()?.ledger))
    }

    pub(super) fn find(&self, id: u64) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    /// Whether a job is listed whose status nobody has collected.
    pub fn has_live_job(&self) -> bool {
        self.entries.iter().any(|entry| entry.live().is_some())
    }

    /// Whether a job is listed that has not been seen to end. `shell` narrows that to the jobs
    /// that were staged for one shell.
    pub fn has_running_job(&self, host: &Host, shell: Option<u32>) -> Result<bool> {
        for live in self.entries.iter().filter_map(Entry::live) {
            let is_running = if live.typed || shell.is_some_and(|shell| shell != live.front) {
                shell.is_none()
            } else {
                match host.progress(&live.stage) {
                    Ok(progress) => progress.step.is_in_use(),
                    Err(error) if tools::is_unusable(&error) => return Err(error),
                    // A folder that cannot be read may be in use.
                    Err(_) => true,
                }
            };
            if is_running {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next revision, with the entries as `change` leaves them.
    pub(super) fn changed(&self, change: impl FnOnce(&mut Vec<Entry>)) -> Self {
        let mut entries = self.entries.clone();
        change(&mut entries);
        let is_past = |entry: &Entry| entry.interest == Interest::Past;
        while entries.len() > KEPT
            && let Some(oldest) = entries.iter().position(is_past)
        {
            entries.remove(oldest);
        }
        let revision = || format!("{:0REVISION_LENGTH$x}", random());
        Self {
            revision: (!entries.is_empty()).then(revision),
            entries,
        }
    }

    /// Holds if the pane's ledger is no longer this one.
    pub(super) fn is_replaced(&self) -> Format {
        let starts = |revision: &str| variable(OPTION).matches(plain(format_args!("{revision};*")));
        match &self.revision {
            Some(revision) => starts(revision).negated(),
            None => starts(&"?".repeat(REVISION_LENGTH)),
        }
    }

    /// Stops a call if `pane` has `changed`.
    pub(super) fn refuse(pane: &Pane, changed: Format) -> Guard<'_> {
        refuse_if(changed, || pane.busy("another caller is using it"))
            .on_existing(pane.target())
            .marked(Obstacle::Overtaken)
    }

    /// Adds to `call` what makes this the pane's ledger.
    pub(super) fn store<'a>(&self, call: Call<'a>, pane: &Pane) -> Call<'a> {
        let set = pane.command("set-option");
        call.support(match self.revision {
            Some(_) => set.args(["-p", OPTION, &self.to_string()]),
            None => set.args(["-pu", OPTION]),
        })
    }

    /// Changes the pane's ledger, which was this one when it was last read, and returns the new
    /// one. If another caller has got in between, `change` is made to what that one left.
    pub(super) fn update(mut self, pane: &Pane, change: impl Fn(&mut Vec<Entry>)) -> Result<Self> {
        let deadline = pane.daemon.deadline(pane.daemon.limits().timeout);
        loop {
            let next = self.changed(&change);
            if next.entries == self.entries {
                return Ok(self);
            }
            let call = pane
                .daemon
                .call()
                .guard(Self::refuse(pane, self.is_replaced()));
            match next.store(call, pane).try_run() {
                Ok(()) => return Ok(next),
                Err(Failure::Blocked(Obstacle::Overtaken, _)) if !deadline.passed() => {
                    self = Self::read(pane)?;
                }
                Err(failure) => return Err(failure.into_error()),
            }
        }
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
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: Option<usize>| count.map(|count| count.to_string()).unwrap_or_default();
        let interest = match self.interest {
            Interest::Caller => "caller",
            Interest::Anyone => "anyone",
            Interest::Past => "past",
        };
        write!(f, "{:x}:{interest}:", self.id)?;
        match &self.state {
            State::Queued(stage) => write!(f, "queued:{}", stage.display()),
            State::Live(live) => {
                let route = if live.typed { "typed" } else { "staged" };
                write!(f, "{route}:{}:{}:", live.stage.display(), live.first)?;
                write!(f, "{}:{}:{}:", live.front, live.history, live.prompt)?;
                f.write_str(&count(live.asked))
            }
            State::Ended(ended) => {
                write!(f, "ended:{}:{}:", ended.status, ended.history)?;
                write!(f, "{}:{}", count(ended.lines), ended.split)
            }
        }
    }
}

/// The fields that are left of an entry.
struct Fields<'a>(std::str::Split<'a, char>);

impl Fields<'_> {
    fn next<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }
}

impl Entry {
    fn parse(text: &str) -> Option<Self> {
        let mut fields = Fields(text.split(':'));
        let id = u64::from_str_radix(fields.0.next()?, 16).ok()?;
        let interest = match fields.0.next()? {
            "caller" => Interest::Caller,
            "anyone" => Interest::Anyone,
            "past" => Interest::Past,
            _ => return None,
        };
        let state = match fields.0.next()? {
            "queued" => State::Queued(fields.next()?),
            route @ ("staged" | "typed") => State::Live(Live {
                typed: route == "typed",
                stage: fields.next()?,
                first: fields.next()?,
                front: fields.next()?,
                history: fields.next()?,
                prompt: Fingerprint::parse(fields.0.next()?)?,
                asked: fields.next(),
            }),
            "ended" => State::Ended(Ended {
                status: fields.next()?,
                history: fields.next()?,
                lines: fields.next(),
                split: fields.next()?,
            }),
            _ => return None,
        };
        Some(Self {
            id,
            interest,
            state,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ended(id: u64, interest: Interest) -> Entry {
        let state = State::Ended(Ended {
            status: 130,
            history: 7,
            lines: None,
            split: true,
        });
        Entry {
            id,
            interest,
            state,
        }
    }

    #[test]
    fn every_sort_of_entry_reads_back() {
        let live = |typed, asked| {
            State::Live(Live {
                stage: "/a dir/tmuxkit-job1-x".into(),
                typed,
                first: 1,
                front: 2,
                history: 3,
                prompt: Fingerprint::of("é $ "),
                asked,
            })
        };
        let states = [
            State::Queued("/tmp/q".into()),
            live(true, None),
            live(false, Some(0)),
        ];
        let ledger = Ledger::default().changed(|entries| {
            entries.push(ended(0xabc, Interest::Past));
            entries.extend(states.map(|state| Entry {
                state,
                ..ended(1, Interest::Caller)
            }));
        });
        assert_eq!(Ledger::parse(&ledger.to_string().into()), ledger);
    }

    #[test]
    fn only_the_oldest_past_jobs_are_forgotten() {
        let ledger = Ledger::default().changed(|entries| {
            entries.push(ended(0, Interest::Anyone));
            entries.extend((1..=40).map(|id| ended(id, Interest::Past)));
        });
        let ids: Vec<u64> = ledger.entries.iter().map(|entry| entry.id).collect();
        assert_eq!(ids, [0].into_iter().chain(10..=40).collect::<Vec<_>>());
    }
}
