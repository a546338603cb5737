//! Finding objects that came and went unseen, from the ids that they have used up.

use std::collections::BTreeSet;

/// The ids of one kind that have been seen. tmux gives them out in order, and never twice.
#[derive(Debug, Clone, Default)]
pub(super) struct Ids {
    /// Every id below this has been seen, or written off.
    floor: u32,
    /// Whether `floor` was the next to be given out. No format tells that, so at first it is not
    /// known how many objects went before the stream began.
    is_exact: bool,
    above: BTreeSet<u32>,
}

impl Ids {
    /// Notes an id, and tells whether it is new.
    pub fn note(&mut self, id: u32) -> bool {
        id >= self.floor && self.above.insert(id)
    }

    /// Writes off the ids that were skipped, and tells how many there are.
    pub fn write_off(&mut self) -> u64 {
        let Some((&first, &last)) = self.above.first().zip(self.above.last()) else {
            return 0;
        };
        let start = if self.is_exact { self.floor } else { first };
        let skipped = u64::from(last - start) + 1 - self.above.len() as u64;
        *self = Self {
            floor: last.saturating_add(1),
            is_exact: true,
            above: BTreeSet::new(),
        };
        skipped
    }

    /// Starts afresh, after a time in which any number of ids may have been used.
    pub fn restart(&mut self) {
        self.write_off();
        self.is_exact = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ids_that_were_given_out_while_watching_count_as_skipped() {
        let mut ids = Ids::default();
        assert!(ids.note(0) && ids.note(3));
        ids.restart();
        assert!(!ids.note(2), "it went before the start");
        assert!(ids.note(7) && ids.note(9) && !ids.note(9));
        assert_eq!(ids.write_off(), 1);
        assert!(ids.note(12) && !ids.note(8));
        assert_eq!([ids.write_off(), ids.write_off()], [2, 0]);
    }
}
