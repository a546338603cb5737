//! Writing a file in asciicast's version 2: a line of JSON for the header, and one for each event.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::size::Size;
use crate::base::error::Result;
use crate::base::operation::Limits;
use crate::transport::OwnFile;

pub(super) struct Cast {
    file: OwnFile,
    /// Writing a line is a step.
    limits: Limits,
    /// The start of a character whose other bytes have not come yet.
    unfinished: Vec<u8>,
    /// The time of the latest event.
    time: Duration,
}

impl Cast {
    pub fn begin(file: OwnFile, (width, height): Size, limits: Limits) -> Result<Self> {
        let cast = Self {
            file,
            limits,
            unfinished: Vec::new(),
            time: Duration::ZERO,
        };
        let now = cast.limits.clock.age_of(SystemTime::UNIX_EPOCH).as_secs();
        cast.write(&json!({"version": 2, "width": width, "height": height, "timestamp": now}))?;
        Ok(cast)
    }

    pub fn output(&mut self, time: Duration, bytes: &[u8]) -> Result<()> {
        let mut bytes = [&self.unfinished, bytes].concat();
        self.unfinished = bytes.split_off(bytes.len() - unfinished_end(&bytes));
        self.text(time, &bytes)
    }

    pub fn resize(&mut self, time: Duration, (width, height): Size) -> Result<()> {
        self.event(time, "r", &format!("{width}x{height}"))
    }

    pub fn end(mut self) -> Result<()> {
        let rest = std::mem::take(&mut self.unfinished);
        self.text(self.time, &rest)
    }

    fn text(&mut self, time: Duration, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.event(time, "o", &String::from_utf8_lossy(bytes))
    }

    fn event(&mut self, time: Duration, kind: &str, data: &str) -> Result<()> {
        self.time = self.time.max(time);
        self.write(&json!([self.time.as_micros() as f64 / 1e6, kind, data]))
    }

    fn write(&self, line: &Value) -> Result<()> {
        self.file
            .write(format!("{line}\n").as_bytes(), self.limits.step())
    }
}

/// How many bytes at the end are the start of a character.
fn unfinished_end(bytes: &[u8]) -> usize {
    let end = bytes
        .utf8_chunks()
        .last()
        .map_or(&[][..], |chunk| chunk.invalid());
    let may_go_on = str::from_utf8(end).is_err_and(|error| error.error_len().is_none());
    if may_go_on { end.len() } else { 0 }
}
