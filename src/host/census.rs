//! A *census*: every process on the host, from one look.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;

use crate::base::id::PaneId;
use crate::base::text::digits;

/// Tells a process from any that has its pid later.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity {
    /// When it started: in clock ticks since the system did from `/proc`, and in seconds since 1970
    /// from `ps`. It is 0 if that is not known.
    pub started: u64,
    pub pid: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Running,
    Stopped,
    /// It has ended, and its parent has not yet taken its status.
    Zombie,
}

/// One process in a census.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Entry {
    pub id: Identity,
    pub parent: u32,
    pub group: u32,
    /// Without `/proc` it is known for a process that leads its session, and for a local orphan.
    pub session: Option<u32>,
    /// A name for its controlling terminal, good only for comparing.
    pub terminal: Option<Vec<u8>>,
    /// The process group that is in front on that terminal.
    pub group_in_front: Option<u32>,
    pub state: State,
    /// Whether it waits for something other than a processor or a disk.
    pub is_asleep: bool,
    /// Its name and arguments. From `ps`, each word counts as an argument.
    pub args: Vec<Vec<u8>>,
    /// Something shows that it came from the pane that was asked about, as an environment does that
    /// names it. That is read only for the pane's first process, and for what may be its orphans.
    pub is_from_pane: bool,
    pub is_caller: bool,
}

/// The pane that a census is taken for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Subject {
    pub daemon: u32,
    pub pane: PaneId,
    /// The pid of the process that tmux started in it.
    pub first: u32,
    /// When tmux found that one dead.
    pub died: Option<SystemTime>,
}

impl Subject {
    /// Whether `variables`, each as `NAME=value`, hold the `TMUX` and `TMUX_PANE` of this pane. A
    /// value may be split at its spaces.
    pub(super) fn is_named_in(&self, variables: &[&[u8]]) -> bool {
        let daemon_in = |value: &&[u8]| {
            let (rest, _session) = value.rsplit_once_str(",")?;
            digits::<u32>(rest.rsplit_once_str(",")?.1)
        };
        let daemon = variables
            .iter()
            .skip_while(|variable| !variable.starts_with(b"TMUX="))
            .find_map(daemon_in);
        let pane = format!("TMUX_PANE={}", self.pane);
        daemon == Some(self.daemon) && variables.contains(&pane.as_bytes())
    }
}

/// Every process that the caller may see, by pid.
pub(crate) type Census = BTreeMap<u32, Entry>;

/// What is left in the session or the process group of a dead pane's first process, in a census by
/// `ps`. macOS hides the environment of its own programs, so this may be their only link to it.
///
/// Those two have that process's pid for their id, which may have passed to a stranger since. It
/// cannot while they have a member, so one from before the pane's death shows that it has not.
pub(super) fn left_behind(census: &Census, subject: Subject) -> Vec<u32> {
    let Some(died) = subject.died.filter(|_| subject.first != 0) else {
        return Vec::new();
    };
    let is_member = |entry: &&Entry| {
        entry.state != State::Zombie
            && (entry.session == Some(subject.first) || entry.group == subject.first)
    };
    let members = census.values().filter(is_member);
    let died = died.duration_since(UNIX_EPOCH).unwrap_or_default();
    let is_the_panes = members
        .clone()
        .any(|entry| Duration::from_secs(entry.id.started) <= died);
    let members = members.filter(|_| is_the_panes);
    members.map(|entry| entry.id.pid).collect()
}

/// The processes whose environment is worth reading.
///
/// An orphan is adopted by process 1, or by an ancestor that has asked for that. An ancestor of a
/// pane's process is either in the pane or above the daemon.
pub(super) fn suspects(census: &Census, subject: Subject) -> Vec<&Entry> {
    let Some(daemon) = census.get(&subject.daemon) else {
        return Vec::new();
    };
    let line = std::iter::successors(Some(daemon), |entry| census.get(&entry.parent));
    let above: Vec<u32> = line.take(census.len()).map(|entry| entry.parent).collect();
    let may_be_orphan = |entry: &Entry| {
        (entry.parent == 1 || above.contains(&entry.parent))
            && entry.id.started >= daemon.id.started
    };
    census
        .values()
        .filter(|entry| entry.state != State::Zombie && entry.id != daemon.id)
        .filter(|entry| entry.id.pid == subject.first || may_be_orphan(entry))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_environment_must_name_both_the_daemon_and_the_pane() {
        let subject = Subject {
            daemon: 70,
            pane: PaneId::from_bytes(b"%3").unwrap(),
            first: 71,
            died: None,
        };
        for (variables, named) in [
            ("A=1 TMUX=/s,70,0 TMUX_PANE=%3", true),
            ("TMUX_PANE=%3 TMUX=/a b,c/s,70,-1", true),
            ("TMUX=/s,70,0 TMUX_PANE=%30", false),
            ("TMUX=/s,700,0 TMUX_PANE=%3 B=,70,0", false),
            ("OLD_TMUX=/s,70,0 TMUX_PANE=%3", false),
            ("TMUX=/s,70,0", false),
        ] {
            let words: Vec<_> = variables.split(' ').map(str::as_bytes).collect();
            assert_eq!(subject.is_named_in(&words), named, "{variables}");
        }
    }

    #[test]
    fn a_dead_panes_group_is_its_own_only_with_a_member_from_before_its_death() {
        let left = |died: Option<u64>, processes: &[(u32, u32, u64)]| {
            let entry = |&(pid, group, started): &(u32, u32, u64)| {
                let id = Identity { started, pid };
                (
                    pid,
                    Entry {
                        id,
                        group,
                        ..Entry::default()
                    },
                )
            };
            let subject = Subject {
                daemon: 70,
                pane: PaneId::from_bytes(b"%3").unwrap(),
                first: 71,
                died: died.map(|seconds| UNIX_EPOCH + Duration::from_secs(seconds)),
            };
            left_behind(&processes.iter().map(entry).collect(), subject)
        };
        let processes = [(72, 71, 100), (73, 71, 200), (74, 74, 100)];
        assert_eq!(left(Some(100), &processes), [72, 73]);
        assert_eq!(left(Some(99), &processes), [0; 0]);
        assert_eq!(left(None, &processes), [0; 0]);
    }
}
