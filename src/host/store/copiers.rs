//! Whether output is still on its way into a store.
//!
//! Silence does not tell, because a busy machine or disk can hold the store's processes up for any
//! time. But they sleep only while they wait for one another or for tmux.

use bstr::ByteSlice;

use super::{SEGMENT, Store};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::host::{Entry, State};

impl Store {
    /// Whether one of its processes is seen to be awake or stopped. Where they cannot be seen, as
    /// from another container, silence is all that there is to go by.
    pub fn is_copying(&self) -> Result<bool> {
        let name = self.dir.file_name().unwrap_or_default().as_encoded_bytes();
        let entries = self.host.entries(self.host.limits().step())?;
        Ok(is_copying(name, &entries))
    }

    /// Waits until it has all that tmux has passed on so far. False if `deadline` comes first.
    ///
    /// In a flood it never rests, so it is then taken to be no more than a segment behind.
    pub fn catch_up(&self, deadline: Deadline) -> Result<bool> {
        let (mut pace, mut goal) = (Pace::new(deadline), None);
        while self.is_copying()? {
            let Some(end) = self.contents()?.map(|it| it.stored.end) else {
                break;
            };
            if end >= *goal.get_or_insert(end + SEGMENT) {
                break;
            }
            if !pace.pause() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A store's processes are the shells that run its [command](Store::command), and their children.
fn is_copying(name: &[u8], entries: &[Entry]) -> bool {
    let is_a_shell = |entry: &&Entry| {
        let line = entry.args.join(&b' ');
        line.contains_str(name) && line.ends_with(b"./keeper")
    };
    let shells = Vec::from_iter(entries.iter().filter(is_a_shell).map(|it| it.id.pid));
    (entries.iter())
        .filter(|it| shells.contains(&it.id.pid) || shells.contains(&it.parent))
        .any(|it| !it.is_asleep && it.state != State::Zombie)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Identity;

    #[test]
    fn only_the_stores_own_processes_count() {
        let (ours, other) = (Store::command("/tmp/ours"), Store::command("/tmp/other"));
        let processes = [
            (10, 5, &*ours, true),
            (11, 10, "tee data", true),
            (12, 10, &ours, true),
            (13, 12, "dd bs=8192", true),
            (20, 5, &other, false),
            (21, 20, "tee data", false),
            (30, 1, "du /tmp/ours", false),
        ];
        for (awake, .., counts) in processes {
            let entries = processes.map(|(pid, parent, line, _)| Entry {
                id: Identity { started: 0, pid },
                parent,
                args: line.split(' ').map(Vec::from).collect(),
                is_asleep: pid != awake,
                ..Entry::default()
            });
            assert_eq!(is_copying(b"ours", &entries), counts, "{awake}");
        }
    }
}
