//! Taking turns with a program that has a prompt.
//!
//! The screen and the program's own state tell when it is at its [`prompt`]. A [`turn`] types the
//! input, and finds the [`answer`] in a [`transcript`] of the pane's output.

mod answer;
mod prompt;
mod transcript;
mod turn;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io};

use super::message;
use super::probe::{Probe, Shown};
use super::question::Standstill;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::lock::{lock, lock_by};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::{Operate, operate_through};
use crate::drive::input::Way;
use crate::drive::wait::Wait;
use crate::objects::pane::Pane;
use prompt::{More, Prompt, Stand};
use turn::{Memory, Turn};

/// A program that reads input at a prompt and prints an answer; see [`Pane::repl`].
///
/// Clones take turns with one another. Dropping the last leaves the program as it is.
#[derive(Clone)]
pub struct Repl {
    pane: Pane,
    prompt: Prompt,
    /// The process that waited at the prompt.
    process: Option<u32>,
    memory: Arc<Mutex<Memory>>,
}

operate_through!(Repl, pane);

impl Pane {
    /// Takes over a program that is at `prompt`, or comes to it within the handle's timeout. Nothing
    /// is typed, and a person can go on using the program between turns.
    ///
    /// The prompt is looked for in the cursor's line. It may be a regex, or only the prompt's start,
    /// such as `In [`. The pane's output is read as a [watch](Self::watch) reads it, for as long as
    /// the `Repl` lives.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Wait};
    ///
    /// let program = "while printf 'sum> ' && read sum; do echo $(($sum)); done";
    /// let pane = server.new_session(NewSession::new().shell(program))?.pane;
    /// let repl = pane.repl(Wait::text("sum> "))?;
    /// assert_eq!(repl.eval("6 * 7", patience)?, "42\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`log`](Self::log). [`InvalidInput`](Error::InvalidInput) for a prompt that is
    /// empty, has several lines or is [`gone`](Wait::gone).
    /// [`WaitTimedOut`](Error::WaitTimedOut) if the program does not come to it.
    #[doc(alias = "replwrap")]
    pub fn repl(&self, prompt: Wait) -> Result<Repl> {
        let mut repl = Repl {
            pane: self.clone(),
            prompt: Prompt {
                needle: prompt.into_prompt()?,
                first: None,
            },
            process: None,
            memory: Arc::default(),
        };
        let (probe, shown) = repl.operate_waiting(self.limits().timeout, |repl, deadline| {
            let (probe, shown, _) = repl.wait_for(|stand| stand == Stand::AtPrompt, deadline)?;
            lock(&repl.memory).transcript.join(&repl.pane)?;
            Ok((probe, shown))
        })?;
        repl.prompt.first = (probe.readers.terminal).map(|it| (shown.line, it.canonical));
        repl.process = probe.readers.waiter();
        Ok(repl)
    }
}

impl Repl {
    /// Gives the program `text`, which may have several lines, and returns what it prints before it
    /// is back at its prompt. The answer has no echo, prompt or escape sequence, and its lines end
    /// in `\n`. It is not cut short by printing the prompt's text.
    ///
    /// A block that is left open at a `...` prompt is ended with an empty line. If the program is
    /// still at work on earlier input, this first waits for that, and drops its answer.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let shell = pane.repl(tmuxkit::Wait::text("$ "))?;
    /// assert_eq!(shell.eval("for n in 1 2\ndo echo \"$ $n\"\ndone", patience)?, "$ 1\n$ 2\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Pane::send_text`], and [`InvalidInput`](Error::InvalidInput) for a control
    /// character other than a tab. [`WaitTimedOut`](Error::WaitTimedOut) holds the answer so
    /// far; the program goes on until it is [interrupted](Self::interrupt).
    /// [`PaneDead`](Error::PaneDead) if it has exited and was the pane's own.
    /// [`Io`](Error::Io) says so if, after `text`, it has exited to a shell, opened a pager, asked
    /// a question or wants more input. If that was so before, nothing is typed, and the error is
    /// [`PaneBusy`](Error::PaneBusy).
    /// [`TooLarge`](Error::TooLarge) for an answer over 256 MiB, and
    /// [`Gap`](Error::Gap) for one that came too fast to be read.
    #[doc(alias = "run_command")]
    pub fn eval(&self, text: impl AsRef<OsStr>, timeout: Duration) -> Result<Text> {
        let text = message::plain("input", text.as_ref().as_bytes())?;
        self.operate_waiting(timeout, |repl, deadline| {
            let others = || {
                repl.pane
                    .timed_out("another thread's turn to end", deadline)
            };
            let mut memory = lock_by(&repl.memory, deadline).ok_or_else(others)?;
            let (probe, _, stand) = repl.wait_for(|_| true, deadline)?;
            repl.require_prompt(stand)?;
            memory.transcript.join(&repl.pane)?;
            Turn::new(repl, &mut memory, probe, deadline)?.take(&text)
        })
    }

    /// Presses Ctrl-C, leaves a pager if there is one, and returns at the next prompt. It presses
    /// nothing if the program is at its prompt already. Another thread may call this during a turn.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// let shell = pane.repl(tmuxkit::Wait::text("$ "))?;
    /// assert!(shell.eval("sleep 100", Duration::from_secs(1)).is_err());
    /// shell.interrupt()?;
    /// assert_eq!(shell.eval("echo back", patience)?, "back\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`eval`](Self::eval), within the handle's timeout.
    pub fn interrupt(&self) -> Result<()> {
        self.operate_waiting(self.limits().timeout, |repl, deadline| {
            if repl.glance(deadline)? == Some(Stand::AtPrompt) {
                return Ok(());
            }
            repl.pane.write(b"\x03", Way::Typed)?;
            let back = repl.wait_past_a_pager(deadline);
            back.map_err(|error| after_typing("Ctrl-C was pressed", error))
        })
    }

    fn wait_past_a_pager(&self, deadline: Deadline) -> Result<()> {
        let (.., mut stand) = self.wait_for(|_| true, deadline)?;
        if stand == Stand::InPager {
            self.pane.write(b"q", Way::Typed)?;
            (.., stand) = self.wait_for(|_| true, deadline)?;
        }
        self.require_prompt(stand)
    }

    /// Where it stands, unless it is at work.
    fn glance(&self, deadline: Deadline) -> Result<Option<Stand>> {
        let (mut standstill, mut pace) = (Standstill::default(), Pace::new(deadline));
        loop {
            let (_, shown, stand) = self.look(&mut standstill, More::Never)?;
            // A second Ctrl-C at the prompt ends some programs, so what may be one is given time.
            let may_be_its_prompt = standstill.has_begun() && self.prompt.is_shown_by(&shown.line);
            if stand.is_some() || !may_be_its_prompt || !pace.pause() {
                return Ok(stand);
            }
        }
    }

    /// Waits until it stands as is `wanted`.
    fn wait_for(
        &self,
        wanted: fn(Stand) -> bool,
        deadline: Deadline,
    ) -> Result<(Probe, Shown, Stand)> {
        let what = format!("the prompt {}", self.prompt.needle.describe());
        let mut standstill = Standstill::default();
        self.pane.wait_to_find(&what, Pace::new(deadline), || {
            let (probe, shown, stand) = self.look(&mut standstill, More::Never)?;
            Ok(stand.filter(|&it| wanted(it)).map(|it| (probe, shown, it)))
        })
    }

    /// It is an error if the program has exited.
    fn look(
        &self,
        standstill: &mut Standstill,
        more: More,
    ) -> Result<(Probe, Shown, Option<Stand>)> {
        let asked = self.clock().now();
        let (probe, shown) = self.pane.probe_with_screen()?;
        let readers = &probe.readers;
        let is_away = |process: &u32| {
            let is_it = |(pid, _): &(u32, _)| pid == process;
            !readers.threads.is_empty() && !readers.threads.iter().any(is_it)
        };
        let has_ended = |process| self.pane.daemon.host().process_has_ended(process);
        let has_exited = self.process.filter(is_away).is_some_and(has_ended);
        let still = standstill.after(readers, &shown, asked, self.clock().now());
        // A wrapper that ends with the REPL leaves a dead pane in a moment.
        if has_exited && (standstill.has_begun() || readers.is_at_rest()) {
            return Err(self
                .pane
                .busy("the REPL has exited, so its turns have ended"));
        }
        let stand = self.prompt.stand(readers, &shown, still, more);
        Ok((probe, shown, stand.filter(|_| !has_exited)))
    }

    fn require_prompt(&self, stand: Stand) -> Result<()> {
        let why = match stand {
            Stand::AtPrompt => return Ok(()),
            Stand::WantsMore => "waits for the rest of a statement",
            Stand::InPager => "has opened a pager",
            Stand::Asks => "waits for input away from its prompt, as for a question or in a pager",
        };
        let advice = "give it what it waits for, or call `interrupt`";
        Err(self.pane.busy(format!("the REPL {why}; {advice}")))
    }
}

/// `PaneBusy` says that no input has arrived, so once some has, its reason goes in another error.
fn after_typing(done: &str, error: Error) -> Error {
    match error {
        Error::PaneBusy { pane, reason } => {
            let action = format!("reach the prompt in pane {pane} after {done}");
            Error::io(action, io::Error::other(reason))
        }
        error => error,
    }
}

impl fmt::Debug for Repl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Repl({} in {})",
            self.prompt.needle.describe(),
            self.pane
        )
    }
}
