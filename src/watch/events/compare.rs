//! Matching the rows of two readings.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// What became of one object between two readings.
pub(super) enum Change<'a, T> {
    Gone(&'a T),
    /// Its row in the old reading unless it is new, and its row in the new one.
    There(Option<&'a T>, &'a T),
}

/// Each object once: first those that have gone, and then the rest in order.
pub(super) fn compare<'a, T, K: Hash + Eq>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Change<'a, T>> {
    let before: HashMap<K, &T> = old.iter().map(|row| (key(row), row)).collect();
    let mut seen = HashSet::new();
    let there = new.iter().filter(|now| seen.insert(key(now)));
    let there = Vec::from_iter(there.map(|now| Change::There(before.get(&key(now)).copied(), now)));
    let gone = old.iter().filter(|then| seen.insert(key(then)));
    gone.map(Change::Gone).chain(there).collect()
}

impl<'a, T> Change<'a, T> {
    /// The latest row that there is of the object.
    pub fn row(&self) -> &'a T {
        let (Self::Gone(row) | Self::There(_, row)) = self;
        row
    }
}
