//! What a store's folder holds, at one time.

use std::ops::Range;

use crate::base::text::digits;

/// What is added to a segment's offset to make its name. All names then have one length, so a shell
/// lists them in order, and none starts with the 0 that it would take for octal.
pub(super) const FIRST_NAME: u64 = 10u64.pow(15);

/// What a machine finds in the folder. It looks in the order of these fields, so that a store which
/// is seen to have ended is seen with all its bytes.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// Whether its writer has been started, and is known to have gone.
    pub has_lost_its_writer: bool,
    pub is_open: bool,
    pub is_sound: bool,
    pub version: Vec<u8>,
    pub keep: Vec<u8>,
    pub names: Vec<String>,
    /// The size of the segment with the highest name.
    pub newest_size: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    /// More may come.
    Open,
    /// The pane's pipe has closed, and the store has all that came through it.
    Ended,
    /// A write has failed. The store has what came before that.
    Full,
    /// Its processes were killed.
    Killed,
}

#[derive(Debug, Clone)]
pub(crate) struct Contents {
    pub flow: Flow,
    /// Whether it still has the pane's pipe.
    pub has_the_pipe: bool,
    /// The offsets of the bytes that are on the disk.
    pub stored: Range<u64>,
    /// The offset at which each segment starts, in order.
    starts: Vec<u64>,
    keep: Option<u64>,
    names: Vec<String>,
}

pub(super) fn name_of(start: u64) -> String {
    (FIRST_NAME + start).to_string()
}

/// The offset at which the segment with this name starts, if it is a segment's.
pub(in crate::host) fn start_of(name: &str) -> Option<u64> {
    digits::<u64>(name.as_bytes())?.checked_sub(FIRST_NAME)
}

impl Contents {
    /// `None` if it has no segment, and so is being removed.
    pub(super) fn of(listing: Listing) -> Option<Self> {
        let mut starts = Vec::from_iter(listing.names.iter().filter_map(|name| start_of(name)));
        starts.sort_unstable();
        Some(Self {
            flow: match listing {
                Listing {
                    is_open: true,
                    has_lost_its_writer: true,
                    ..
                } => Flow::Killed,
                Listing {
                    is_sound: false, ..
                } => Flow::Full,
                Listing { is_open: true, .. } => Flow::Open,
                _ => Flow::Ended,
            },
            has_the_pipe: listing.is_open && !listing.has_lost_its_writer,
            stored: *starts.first()?..starts.last()? + listing.newest_size,
            starts,
            keep: digits(listing.keep.trim_ascii()),
            names: listing.names,
        })
    }

    pub fn is_log(&self) -> bool {
        self.has("log")
    }

    /// The program without which it could not start, if there is one.
    pub fn missing_tool(&self) -> Option<&str> {
        self.after("no-")
    }

    /// The oldest offset that it promises. Only whole segments are removed, so it may have more.
    pub fn oldest_kept(&self) -> u64 {
        let promised = self
            .stored
            .end
            .saturating_sub(self.keep.unwrap_or(u64::MAX));
        promised.max(self.stored.start)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|other| other == name)
    }

    /// The rest of the first name that starts with `prefix`.
    pub(super) fn after(&self, prefix: &str) -> Option<&str> {
        self.names.iter().find_map(|name| name.strip_prefix(prefix))
    }

    /// The start of the segment that has the byte at `offset`, or is to get it.
    pub(super) fn segment_of(&self, offset: u64) -> Option<u64> {
        let later = self.starts.partition_point(|&start| start <= offset);
        self.starts.get(later.checked_sub(1)?).copied()
    }
}
