//! Following the size of a pane's terminal.

use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};
use crate::command::Operate;
use crate::objects::pane::Pane;
use crate::objects::window::told::PaneTerminal;

/// A width and a height.
pub(super) type Size = (u32, u32);

/// How often tmux is asked while nothing is printed, if the terminal cannot be examined.
const WHILE_QUIET: Duration = Duration::from_millis(250);

/// Examines the terminal itself where that is cheap, and otherwise asks tmux.
pub(super) struct Gauge {
    pane: Pane,
    terminal: PaneTerminal,
    asked: Instant,
    pub size: Size,
}

impl Gauge {
    pub fn new(pane: &Pane) -> Result<Self> {
        let terminal: PaneTerminal = pane.read()?;
        let mut gauge = Self {
            pane: pane.clone(),
            size: (terminal.width, terminal.height),
            terminal,
            asked: pane.clock().now(),
        };
        gauge.size = gauge.examine().unwrap_or(gauge.size);
        Ok(gauge)
    }

    /// The new size, if it has changed. Output may be a program's answer to a change, so after
    /// `has_output` it is always found out.
    pub fn change(&mut self, has_output: bool) -> Result<Option<Size>> {
        let before = self.size;
        match self.examine() {
            Some(size) => self.size = size,
            None if has_output || self.pane.clock().since(self.asked) > WHILE_QUIET => {
                self.ask()?
            }
            None => {}
        }
        Ok(Some(self.size).filter(|&size| size != before))
    }

    fn ask(&mut self) -> Result<()> {
        match self.pane.read::<PaneTerminal>() {
            Ok(terminal) => {
                self.terminal = terminal;
                self.size = self
                    .examine()
                    .unwrap_or((self.terminal.width, self.terminal.height));
            }
            // Neither a pane that has gone nor a daemon that is stopped changes a size.
            Err(error) if error.is_gone() || matches!(error, Error::Timeout { .. }) => {}
            Err(error) => return Err(error),
        }
        self.asked = self.pane.clock().now();
        Ok(())
    }

    /// Once its first process has gone, the terminal may be another pane's.
    fn examine(&self) -> Option<Size> {
        let host = Some(self.pane.daemon.host()).filter(|host| host.is_cheap_to_ask())?;
        let size = host.terminal_size(self.terminal.tty.as_ref()?)?;
        (!self.terminal.dead && host.process_exists(self.terminal.pid?)).then_some(size)
    }
}
