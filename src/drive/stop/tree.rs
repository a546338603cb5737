//! Judging which processes belong to a pane. Nothing here touches the host.

use std::collections::{BTreeMap, BTreeSet};

use crate::drive::prompt::called_name;
use crate::host::{Census, Entry, Identity, Recipient, State};
use crate::objects::spawn::drain;

/// A pane's processes, followed from one census to the next.
#[derive(Debug, Default)]
pub(super) struct Tree {
    daemon: u32,
    /// The process that tmux started, unless that had gone before the first census.
    first: Option<Identity>,
    /// The members at the last census, with zombies. They stay members wherever they move.
    known: BTreeSet<Identity>,
    /// The ids of the sessions and process groups that members started. Only their descendants can
    /// be in those, and an id is not given out again while it is in use.
    founded: BTreeSet<u32>,
    /// The process groups that only members can be in, and that were in use at the last look.
    groups: BTreeSet<u32>,
    /// The members that have not ended, oldest first.
    pub living: Vec<Entry>,
}

impl Tree {
    pub fn new(daemon: u32, first: Option<Identity>, census: &Census) -> Self {
        let mut tree = Self {
            daemon,
            first,
            known: first.into_iter().collect(),
            ..Self::default()
        };
        tree.update(census);
        tree
    }

    /// Takes in a new census, and returns the tree's groups in which that shows nobody any more.
    pub fn update(&mut self, census: &Census) -> Vec<u32> {
        let is_reused = |id: &u32| {
            // Some systems forget when a zombie started.
            let holder = census.get(id).filter(|entry| entry.id.started != 0);
            holder.is_some_and(|entry| !self.known.contains(&entry.id))
        };
        self.founded.retain(|id| !is_reused(id));
        self.groups.retain(|id| !is_reused(id));

        let terminal = self.terminal(census);
        let mut members: Vec<&Entry> = Vec::new();
        let mut relatives: BTreeMap<u32, Vec<&Entry>> = BTreeMap::new();
        for entry in census.values().filter(|entry| entry.id.pid != self.daemon) {
            let is_on_terminal = terminal.is_some() && terminal_of(entry) == terminal;
            if self.known.contains(&entry.id)
                || is_on_terminal
                || self.is_in_founded(entry)
                || self.is_orphan(entry)
            {
                members.push(entry);
            }
            for elder in circles(entry).chain([entry.parent]) {
                relatives.entry(elder).or_default().push(entry);
            }
        }

        // A member brings in its children, and all of any group or session that it started.
        self.known.clear();
        self.living.clear();
        while let Some(entry) = members.pop() {
            if !self.known.insert(entry.id) {
                continue;
            }
            self.founded.insert(entry.id.pid);
            members.extend(relatives.get(&entry.id.pid).into_iter().flatten());
            if entry.state != State::Zombie {
                self.living.push(entry.clone());
            }
        }
        self.living.sort_by_key(|entry| entry.id);
        let in_use: BTreeSet<u32> = census.values().flat_map(circles).collect();
        self.founded.retain(|id| in_use.contains(id));

        let inside = census.values().filter(|entry| self.is_in_founded(entry));
        let groups = inside.map(|entry| entry.group).collect();
        let before = std::mem::replace(&mut self.groups, groups);
        before.difference(&in_use).copied().collect()
    }

    /// Keeps a group that is still in use, though the last census showed nobody in it.
    pub fn keep_group(&mut self, id: u32) {
        self.groups.insert(id);
        self.founded.insert(id);
    }

    /// Counts children of a member that no census has shown yet.
    pub fn adopt(&mut self, children: Vec<Identity>) {
        self.known.extend(children);
    }

    /// The process that tmux started, if it has not ended.
    pub fn first(&self) -> Option<&Entry> {
        self.living
            .iter()
            .find(|entry| Some(entry.id) == self.first)
    }

    /// The members of the job in front on the pane's terminal.
    pub fn in_front(&self) -> impl Iterator<Item = &Entry> {
        let group = self.first().and_then(|first| first.group_in_front);
        let members = self.living.iter();
        members.filter(move |entry| Some(entry.group) == group)
    }

    /// The process groups that hold only members, and no wrapper.
    pub fn whole_groups(&self) -> BTreeSet<Recipient> {
        let wrappers = self.living.iter().filter(|entry| is_wrapper(entry));
        let spared: BTreeSet<u32> = wrappers.map(|entry| entry.group).collect();
        let whole = self.groups.difference(&spared);
        whole.map(|&id| Recipient::Group(id)).collect()
    }

    /// Whether a wrapper has a child that is between two programs, and so may be a wrapper too.
    pub fn may_hide_a_wrapper(&self) -> bool {
        let is_a_wrapper = |pid| (self.living.iter()).any(|it| it.id.pid == pid && is_wrapper(it));
        (self.living.iter()).any(|entry| entry.args.is_empty() && is_a_wrapper(entry.parent))
    }

    fn is_in_founded(&self, entry: &Entry) -> bool {
        circles(entry).any(|id| self.founded.contains(&id))
    }

    /// The pane's terminal. Once the first process has ended, its name may pass to another pane.
    fn terminal<'c>(&self, census: &'c Census) -> Option<(&'c [u8], u32)> {
        let first = census.get(&self.first?.pid)?;
        // Until it has started a session, it has the daemon's terminal.
        let leads = first.group == first.id.pid;
        let is_there = Some(first.id) == self.first && first.state != State::Zombie;
        terminal_of(first).filter(|_| is_there && leads)
    }

    /// Whether this process came from the pane, though it has lost its parent and the terminal.
    fn is_orphan(&self, entry: &Entry) -> bool {
        let is_from_this_program = self
            .first
            .is_none_or(|first| entry.id.started >= first.started);
        // Another tmux daemon may hold anybody's work by now.
        let is_tmux = called_name(&entry.args) == b"tmux";
        entry.is_from_pane && entry.terminal.is_none() && is_from_this_program && !is_tmux
    }
}

/// What tells a process's terminal from any other. Its name alone does not, because each container
/// has a `pts/0` of its own. The group in front is on one terminal only.
fn terminal_of(entry: &Entry) -> Option<(&[u8], u32)> {
    entry.terminal.as_deref().zip(entry.group_in_front)
}

/// The ids of a process's group and session.
fn circles(entry: &Entry) -> impl Iterator<Item = u32> + use<> {
    entry.session.into_iter().chain([entry.group])
}

/// Whether this is a *wrapper*: one of the shells that `drain_on_exit` puts above a program. They
/// end by themselves after it, and pass on its status.
pub(super) fn is_wrapper(entry: &Entry) -> bool {
    drain::is_wrapper(&entry.args)
}

#[cfg(test)]
#[path = "../../../tests/inside/process_tree.rs"]
mod tests;
