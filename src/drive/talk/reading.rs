//! Whether the program in front waits for input.

use crate::base::error::Result;
use crate::command::Operate;
use crate::host::{Readers, Terminal, Waiting};
use crate::objects::pane::Pane;

/// Whether the program in front is waiting for input; see [`Pane::reading`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reading {
    /// It is working, is waiting for something else, or has input that it has not read yet.
    No,
    /// It is inside a `read` of the terminal, which only input ends.
    Blocked {
        /// Whether the terminal collects a line and does not show it, as it does for a password.
        secret: bool,
    },
    /// Input is among the things that it waits for, as in a line editor or an event loop. It may
    /// also be in the middle of some work.
    Listening,
    /// The system gives no evidence either way.
    Unknown,
}

impl Reading {
    fn of(readers: &Readers) -> Self {
        match readers.waiting() {
            Waiting::No => Self::No,
            Waiting::Blocked => Self::Blocked {
                secret: readers.terminal.is_some_and(Terminal::hides_a_line),
            },
            Waiting::Listening => Self::Listening,
            Waiting::Asleep | Waiting::Unknown => Self::Unknown,
        }
    }
}

impl Pane {
    /// Tells whether the program in front is waiting for input. It takes none of that input, and
    /// does not go by the screen. Every process and thread of the job in front counts.
    ///
    /// Linux can nearly always tell, and macOS seldom. The manual's page `limits.md` says
    /// what each system knows.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// use tmuxkit::drive::Reading;
    ///
    /// pane.start("sleep 100")?;
    /// assert!(matches!(pane.reading()?, Reading::No | Reading::Unknown));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`PaneDead`](crate::Error::PaneDead).
    pub fn reading(&self) -> Result<Reading> {
        self.operate(|pane| Ok(Reading::of(&pane.tty()?.readers(pane)?)))
    }
}
