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

    /// tmux can close a terminal before its first process has gone, and the name may then be
    /// another pane's. So a new size counts only if that process is found in a terminal afterwards.
    fn examine(&self) -> Option<Size> {
        let host = Some(self.pane.daemon.host()).filter(|host| host.is_cheap_to_ask())?;
        let (tty, first) = (self.terminal.tty.as_ref()?, self.terminal.pid?);
        let size = host.terminal_size(tty)?;
        let is_in_it = || host.front(first, tty).is_ok_and(|it| it.leader.is_some());
        let may_be_ours = !self.terminal.dead && host.process_exists(first);
        (may_be_ours && (size == self.size || is_in_it())).then_some(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NewSession;
    use crate::base::text::digits;
    use crate::testing::TestServer;

    #[test]
    fn a_terminal_that_has_passed_to_another_pane_changes_no_size() -> Result<()> {
        let server = TestServer::new()?;
        let gauge_of = |width, height| {
            let options = NewSession::new().size(width, height).argv(["cat"]);
            Gauge::new(&server.new_session(options)?.pane)
        };
        let (mut ours, theirs) = (gauge_of(40, 10)?, gauge_of(60, 12)?);
        // The system decides who gets a name that is free. The daemon stands for a first process
        // that is still there, and has no terminal.
        ours.terminal.tty = theirs.terminal.tty;
        ours.terminal.pid = digits(ours.pane.format("#{pid}")?.as_bytes());

        assert_eq!(ours.change(true)?, None);
        assert_eq!(ours.size, (40, 10));
        Ok(())
    }
}
