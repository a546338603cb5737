//! What tmux knows of a pane beyond its record.

use std::path::PathBuf;
use std::time::Duration;

use super::exit::{Ending, Exit};
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::Operate;
use crate::objects::pane::Pane;
use crate::objects::spawn;
use crate::record::declare::row;

/// How long tmux is given to learn the status of a program that has just ended.
const REAPING: Duration = Duration::from_secs(1);

/// The facts about a pane that [`PaneInfo`](crate::PaneInfo) leaves out to keep listings quick; see
/// [`Pane::details`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PaneDetails {
    /// The pane itself.
    pub pane: Pane,
    /// Its terminal, while its program runs.
    #[doc(alias = "pane_tty")]
    pub tty: Option<PathBuf>,
    /// The command that it was started with, as tmux quotes it, unless that was a plain login
    /// shell. Until a held pane is released, it is that of the shell which holds it.
    #[doc(alias = "pane_start_command")]
    pub start_command: Option<Text>,
    /// The directory that it was started in. tmux tells this from 3.3.
    #[doc(alias = "pane_start_path")]
    pub start_path: Option<PathBuf>,
    /// How its program ended, if it has.
    #[doc(alias = "pane_dead_status")]
    pub exit: Option<Exit>,
    /// The cursor's row on the screen, counted from 0.
    #[doc(alias = "cursor_y")]
    pub cursor_row: u32,
    /// The cursor's column, counted from 0. It equals the width once a row has been filled.
    #[doc(alias = "cursor_x")]
    pub cursor_column: u32,
    /// How many rows have scrolled into the history, and are still there.
    pub history_size: u32,
    /// Whether its program is on the alternate screen, as a full-screen program is.
    #[doc(alias = "alternate_on")]
    pub alternate: bool,
    /// Whether it was its window's active pane before the present one.
    #[doc(alias = "pane_last")]
    pub last: bool,
    /// Whether it is the server's marked pane.
    #[doc(alias = "pane_marked")]
    pub marked: bool,
}

row! {
    Particulars {
        tty: Option<PathBuf> = "pane_tty",
        start_command: Option<Text> = "pane_start_command",
        start_path: Option<PathBuf> = "pane_start_path",
        cursor_row: u32 = "cursor_y",
        cursor_column: u32 = "cursor_x",
        history_size: u32 = "history_size",
        alternate: bool = "alternate_on",
        last: bool = "pane_last",
        marked: bool = "pane_marked",
    }
}

impl Pane {
    /// Reads the facts about the pane that [`info`](Self::info) leaves out.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Exit, NewSession};
    ///
    /// let pane = server.new_session(NewSession::new().shell("exit 3").keep_on_exit())?.pane;
    /// pane.wait_for_exit(patience)?;
    /// assert_eq!(pane.details()?.exit, Some(Exit::Code(3)));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn details(&self) -> Result<PaneDetails> {
        self.operate(|pane| {
            let target = pane.target();
            let call = pane.call().show::<Particulars>(&target);
            let rows = call.show::<Ending>(&target).rows()?;
            let row: Particulars = rows.first()?;
            let ending: Ending = rows.first()?;
            let exit = match ending.exit() {
                None if ending.dead => match pane.wait_for_exit(REAPING) {
                    Err(Error::WaitTimedOut { .. }) => Some(Exit::Unknown),
                    exit => Some(exit?),
                },
                exit => exit,
            };
            let start_command = row
                .start_command
                .as_ref()
                .map(Text::as_bytes)
                .and_then(spawn::as_asked);
            Ok(PaneDetails {
                pane: pane.clone(),
                // Another pane may have been given a dead one's terminal.
                tty: row.tty.filter(|_| !ending.dead),
                start_command: start_command.map(Text::from),
                start_path: row.start_path,
                exit,
                cursor_row: row.cursor_row,
                cursor_column: row.cursor_column,
                history_size: row.history_size,
                alternate: row.alternate,
                last: row.last,
                marked: row.marked,
            })
        })
    }
}
