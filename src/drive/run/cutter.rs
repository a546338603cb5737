//! Cutting a job's own bytes out of its pane's log. Nothing here reads the log.

use std::mem;

use bstr::ByteSlice;

use super::marker::Markers;

/// Takes a log's bytes in order, however they are split, and gives those between two markers.
#[derive(Debug)]
pub(crate) struct Cutter {
    markers: Markers,
    place: Place,
    /// The last bytes that it has taken, which may be the start of a marker.
    held: Vec<u8>,
    /// The offset of the first of those, or of the job's end once that has been found.
    offset: u64,
    /// The offset at which the job is known to end, even if no marker shows it.
    end: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Before,
    Within,
    AtTheLastMarker,
}

impl Cutter {
    /// The first marker must come at `offset` or later.
    pub(super) fn new(markers: Markers, offset: u64) -> Self {
        Self {
            markers,
            place: Place::Before,
            held: Vec::new(),
            offset,
            end: None,
        }
    }

    /// The offset that follows all the bytes which it has given or passed over.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The offset of the next byte that it needs.
    pub(super) fn needed(&self) -> u64 {
        self.offset + self.held.len() as u64
    }

    pub fn end_at(&mut self, end: Option<u64>) {
        self.end = self.end.or(end);
    }

    pub fn knows_its_end(&self) -> bool {
        self.end.is_some() || self.has_last_marker()
    }

    pub fn has_begun(&self) -> bool {
        self.place != Place::Before
    }

    pub(super) fn has_last_marker(&self) -> bool {
        self.place == Place::AtTheLastMarker
    }

    pub fn is_done(&self) -> bool {
        self.has_last_marker() || self.end.is_some_and(|end| self.offset >= end)
    }

    /// The job's own part of what it has held and of `bytes`.
    pub fn take(&mut self, bytes: &[u8]) -> Vec<u8> {
        if self.is_done() {
            return Vec::new();
        }
        self.held.extend_from_slice(bytes);
        let room = self.end.map_or(u64::MAX, |end| end - self.offset);
        let is_last = self.held.len() as u64 >= room;
        self.held.truncate(room.try_into().unwrap_or(usize::MAX));
        if self.place == Place::Before {
            let markers = self.markers.first_in_bytes();
            let Some((at, length)) = find(&self.held, &markers) else {
                self.give_all_but(if is_last {
                    0
                } else {
                    overlap(&self.held, &markers)
                });
                return Vec::new();
            };
            self.give_all_but(self.held.len() - at - length);
            self.place = Place::Within;
        }
        let markers = self.markers.last_in_bytes();
        match find(&self.held, &markers) {
            Some((at, _)) => {
                self.place = Place::AtTheLastMarker;
                self.give_all_but(self.held.len() - at)
            }
            None if is_last => self.give_all_but(0),
            None => self.give_all_but(overlap(&self.held, &markers)),
        }
    }

    /// Passes over `count` bytes that the log no longer has. Returns how many of those, and of the
    /// ones that it held, may have been the job's.
    pub fn lose(&mut self, count: u64) -> u64 {
        if self.is_done() {
            return 0;
        }
        let next = (self.needed() + count).min(self.end.unwrap_or(u64::MAX));
        self.held.clear();
        self.place = Place::Within;
        next - mem::replace(&mut self.offset, next)
    }

    fn give_all_but(&mut self, kept: usize) -> Vec<u8> {
        let rest = self.held.split_off(self.held.len() - kept);
        self.offset += self.held.len() as u64;
        mem::replace(&mut self.held, rest)
    }
}

/// Where one of `markers` is in `bytes`, and its length.
fn find(bytes: &[u8], markers: &[String]) -> Option<(usize, usize)> {
    let place = |marker: &String| Some((bytes.find(marker)?, marker.len()));
    markers.iter().filter_map(place).min()
}

/// How many of the last of `bytes` are the start of one of `markers`.
fn overlap(bytes: &[u8], markers: &[String]) -> usize {
    let starts = |marker: &String| {
        let ends_with = |length: &usize| bytes.ends_with(&marker.as_bytes()[..*length]);
        (1..marker.len()).rev().find(ends_with)
    };
    markers.iter().filter_map(starts).max().unwrap_or_default()
}

#[cfg(test)]
#[path = "../../../tests/inside/cutter.rs"]
mod tests;
