//! A cursor in a token. The order of the numbers here is part of a stored format.

use super::OutputCursor;
use super::digest::{Digest, Start};
use super::landmark::Landmark;
use super::lines::Line;
use super::place::Place;
use crate::base::error::Result;
use crate::base::id::PaneId;
use crate::command::Daemon;
use crate::objects::pane::Pane;
use crate::objects::token::{Numbers, Part, Resumable, Saved, Token, part_of_fields};

impl OutputCursor {
    /// Returns a token from which any process can get a cursor at the same place.
    ///
    /// It holds none of the pane's text, only a short hash of each recent line. Somebody who can
    /// guess a line can tell that it was there.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// use tmuxkit::{OutputCursor, Token};
    ///
    /// pane.run("echo old")?;
    /// let saved = pane.output_cursor()?.token()?.to_string();
    /// pane.run("echo fresh")?;
    ///
    /// let token: Token<OutputCursor> = saved.parse()?;
    /// let new = server.resume(&token)?.read()?.text;
    /// assert!(new.contains("fresh\n") && !new.contains("old\n"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Pane::token`].
    pub fn token(&self) -> Result<Token<Self>> {
        Token::new(&self.pane.daemon, &(self.pane.id(), self.place.clone()))
    }
}

impl Resumable for OutputCursor {}

impl Saved for OutputCursor {
    const KIND: &'static str = "cursor";
    type Body = (PaneId, Place);

    fn find(daemon: &Daemon, (pane, place): Self::Body) -> Result<Self> {
        Ok(Self {
            pane: Pane::find(daemon, pane)?,
            place,
        })
    }
}

impl Part for Place {
    fn write(&self, numbers: &mut Vec<u64>) {
        self.row.write(numbers);
        self.top.write(numbers);
        self.width.write(numbers);
        self.alternate.write(numbers);
        self.at_cursor.write(numbers);
        self.above_cursor.write(numbers);
        self.above_screen.write(numbers);
        self.lines.write(numbers);
        self.seen.write(numbers);
        self.seen_lines.write(numbers);
        self.screen.write(numbers);
        self.behind.write(numbers);
    }

    fn read(numbers: &mut Numbers<'_>) -> Option<Self> {
        let place = Self {
            row: Part::read(numbers)?,
            top: Part::read(numbers)?,
            width: Part::read(numbers)?,
            alternate: Part::read(numbers)?,
            at_cursor: Part::read(numbers)?,
            above_cursor: Part::read(numbers)?,
            above_screen: Part::read(numbers)?,
            lines: Part::read(numbers)?,
            seen: Part::read(numbers)?,
            seen_lines: Part::read(numbers)?,
            screen: Part::read(numbers)?,
            behind: Part::read(numbers)?,
        };
        (place.top <= place.row).then_some(place)
    }
}

part_of_fields! { Landmark { first, rows, next } }
part_of_fields! { Line { row, digest } }
part_of_fields! { Start { length, digest } }
part_of_fields! { Digest { 0 } }
