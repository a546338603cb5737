//! Taking a job's output from its pane's log, and not from the screen.
//!
//! The screen still tells how the job ended. If the log cannot show which bytes are the job's, the
//! screen's output is given instead, and is marked as truncated.

use std::time::Duration;

use super::collected::{Collected, End};
use super::cutter::Cutter;
use super::job::Job;
use super::ledger::{Ended, InLog, Phase};
use super::marker::Markers;
use super::status::Observation;
use super::transcript::RunOutput;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::plain::text_of;
use crate::base::text::Text;
use crate::command::Operate;
use crate::host::store::{Contents, Piece, Reader, Store};

/// How long what the screen shows may take to reach the log.
const LAG: Duration = Duration::from_secs(5);

/// How much of the newest output a wait that has run out of time still makes into text.
pub(super) const IN_AN_ERROR: usize = 8 << 20;

#[derive(Debug, Clone, Copy)]
pub(crate) enum EndInLog {
    /// The job has not ended.
    NotYet,
    At(u64),
    /// It has ended, and the log does not show where.
    Unknown,
}

impl Job {
    fn in_log(&self) -> Option<InLog> {
        match &self.entry.phase {
            Phase::Live(live) => live.origin.log,
            Phase::Ended(ended) => ended.origin.log,
            Phase::Queued(..) => None,
        }
    }

    /// What cuts its bytes out of the log, if it is logged.
    pub(crate) fn cutter(&self) -> Option<Cutter> {
        let (id, InLog { start, end, .. }) = (self.entry.id, self.in_log()?);
        let mut cutter = Cutter::new(Markers { id }, start);
        cutter.end_at(end);
        Some(cutter)
    }

    /// The store that it was logged in, if the pane still has that.
    pub(crate) fn its_store(&self) -> Result<Option<(Store, Contents)>> {
        let id = self.in_log().map(|place| place.store);
        Ok(self
            .pane
            .store()?
            .filter(|(store, _)| Some(store.id()) == id))
    }

    /// Where its bytes end in the log.
    pub(crate) fn end_in_log(&self) -> Result<EndInLog> {
        if let Phase::Live(_) = self.entry.phase
            && (!self.may_have_ended() || self.try_wait()?.is_none())
        {
            return Ok(EndInLog::NotYet);
        }
        let place = self.memory().in_log.or(self.in_log());
        Ok(place
            .and_then(|it| it.end)
            .map_or(EndInLog::Unknown, EndInLog::At))
    }

    /// A reader at the first of its bytes that has not been collected, unless none can come.
    pub(super) fn log_reader(&self) -> Result<Option<Reader>> {
        let needed = |it: &mut Collected| {
            (!it.cutter.is_done() && !it.is_cut_off).then(|| it.cutter.needed())
        };
        let Some(offset) = self.collected(needed).flatten() else {
            return Ok(None);
        };
        let known = self.collected(|it| it.store.clone()).flatten();
        let found = match known.map(|store| store.on(self.pane.daemon.host())) {
            Some(store) => store.contents()?.map(|contents| (store, contents)),
            None => self.its_store()?,
        };
        let reader = match found {
            Some((store, contents)) => store.reader(contents)?,
            None => None,
        };
        let store = reader.as_ref().map(|it| it.store().clone());
        self.collected(|it| (it.is_cut_off, it.store) = (store.is_none(), store));
        Ok(reader.map(|mut reader| {
            reader.start_at(offset);
            reader
        }))
    }

    /// Collects until `due`, or until it has come to the offset `goal`. `reader` is taken away once
    /// no more can come.
    pub(super) fn collect(
        &self,
        reader: &mut Option<Reader>,
        goal: u64,
        due: Deadline,
    ) -> Result<()> {
        let mut buffer = vec![0; 64 << 10];
        while let Some(open) = reader.as_mut().filter(|it| it.offset() < goal) {
            let offset = open.offset();
            let piece = match open.next(&mut buffer, None, due) {
                Err(error @ Error::Io { .. }) if !error.is_retryable() => Piece::End,
                piece => piece?,
            };
            let is_over = self.collected(|it| {
                it.take(offset, piece, &buffer);
                it.cutter.is_done() || it.is_cut_off
            });
            reader.take_if(|_| is_over != Some(false));
            if due.passed() {
                break;
            }
        }
        Ok(())
    }

    /// Collects what the log has now. Returns the reader if more can come, and whether time has run
    /// out first.
    fn catch_up(&self) -> Result<(Option<Reader>, bool)> {
        let mut reader = self.log_reader()?;
        let goal = reader.as_ref().map_or(0, |it| it.known().stored.end);
        self.collect(&mut reader, goal, self.limits().step())?;
        let is_behind = reader.as_ref().is_some_and(|it| it.offset() < goal);
        Ok((reader, is_behind))
    }

    /// Collects what the log has now, if the job is logged, so that the log may drop that.
    pub(in crate::drive) fn keep_up(&self) -> Result<()> {
        self.catch_up()
            .map(drop)
            .map_err(|error| self.closed(error))
    }

    /// Its output so far, if the log shows that. Only the newest `most` bytes are looked at.
    pub(super) fn logged_so_far(&self, most: usize) -> Result<Option<Text>> {
        self.catch_up()?;
        let text = |it: &mut Collected| {
            let newest = &it.bytes[it.bytes.len().saturating_sub(most)..];
            (it.cutter.has_begun() && !it.is_cut_off).then(|| text_of(newest).into())
        };
        let whole = || self.memory().ran.as_ref().map(|ran| ran.output.clone());
        Ok(self.collected(text).flatten().or_else(whole))
    }

    /// How a job ended, with its output from the log. `shown` has that of the screen. `None` means
    /// that time ran out before all had been read.
    pub(super) fn with_logged_output(
        &self,
        mut ended: Ended,
        shown: RunOutput,
        observed: &Observation,
    ) -> Result<Option<(Ended, RunOutput)>> {
        let Some(mut place) = ended.origin.log else {
            return Ok(Some((ended, shown)));
        };
        self.collected(|it| it.cutter.end_at(place.end));
        let (reader, is_behind) = self.catch_up()?;
        if is_behind || !self.collect_the_rest(reader, ended.lines.is_none())? {
            return Ok(None);
        }
        place.is_partial |= observed.progress.split;
        let logged = self.collected(|it| {
            let End { length, is_sure } = it.end(&observed.transcript, &shown)?;
            place.is_partial |= !is_sure;
            place.end = Some(it.cutter.offset() - (it.bytes.len() - length) as u64);
            Some((text_of(&it.bytes[..length]).into(), it.has_a_gap))
        });
        let (output, is_cut) = logged.flatten().unwrap_or((shown.output, true));
        ended.origin.log = Some(place);
        let ran = RunOutput {
            status: shown.status,
            output,
            truncated: is_cut || place.is_partial,
        };
        Ok(Some((ended, ran)))
    }

    /// Collects what the screen has shown of a job that has ended, and the log may still lack.
    /// False if the caller's time has run out first.
    fn collect_the_rest(&self, mut reader: Option<Reader>, has_last_marker: bool) -> Result<bool> {
        let lag = self.limits().step_of(LAG);
        let has_come = match &reader {
            None => true,
            Some(_) if has_last_marker => {
                self.collect(&mut reader, u64::MAX, lag)?;
                reader.is_none()
            }
            Some(open) => open.store().catch_up(lag)? && !self.catch_up()?.1,
        };
        Ok(has_come || lag.elapsed() >= LAG.min(self.limits().timeout))
    }

    /// Gives `work` what has been collected, if the job is logged and no clone has its result yet.
    fn collected<T>(&self, work: impl FnOnce(&mut Collected) -> T) -> Option<T> {
        let mut memory = self.memory();
        if memory.collected.is_none() && memory.ran.is_none() {
            memory.collected = Some(Collected::new(self.cutter()?));
        }
        memory.collected.as_mut().map(work)
    }
}
