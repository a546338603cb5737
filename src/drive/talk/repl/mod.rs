//! Taking turns with a program that has a prompt.
//!
//! The screen and the program's own state tell when it is at its [`prompt`]. A [`turn`] types the
//! input, and finds the [`answer`] in the pane's [`output`].

mod answer;
mod output;
mod prompt;
mod turn;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicU64, Ordering};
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
use crate::host::Readers;
use crate::objects::pane::Pane;
use prompt::{After, FirstSeen, Prompt, Stand};
use turn::{Turn, TurnMemory};

/// How long a line that looks like the prompt is given to turn out to be it, before Ctrl-C is
/// pressed. A second Ctrl-C at the prompt ends some programs.
const TO_SETTLE: Duration = Duration::from_secs(1);

/// A program that reads input at a prompt and prints an answer; see [`Pane::repl`].
///
/// Clones take turns with one another. Dropping the last leaves the program as it is.
#[derive(Clone)]
pub struct Repl {
    pane: Pane,
    prompt: Prompt,
    shared: Arc<Shared>,
}

/// What a [`Repl`] and its clones have in common.
#[derive(Default)]
struct Shared {
    /// It is locked for the length of a turn.
    memory: Mutex<TurnMemory>,
    /// The cursor's line at the end of the last turn, which may start with some of the answer.
    last_line: Mutex<String>,
    /// How often it has been interrupted, so that a turn can tell.
    interrupts: AtomicU64,
}

operate_through!(Repl, pane);

/// What one look has found, and where the REPL stands if it waits.
type Seen = (Probe, Shown, Option<Stand>);

impl Pane {
    /// Takes over a program that is at `prompt`, or comes to it within the handle's timeout.
    /// Nothing is typed, and a person can go on using the program between turns.
    ///
    /// The prompt is looked for in the cursor's line. It may be a regex, or only the prompt's
    /// start, such as `In [`. The pane's output is read as a [watch](Self::watch) reads it, for as
    /// long as the `Repl` lives.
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
            shared: Arc::default(),
        };
        let (probe, shown) = repl.operate_waiting(self.limits().timeout, |repl, deadline| {
            let (probe, shown, _) = repl.wait_for(|stand| stand == Stand::AtPrompt, deadline)?;
            lock(&repl.shared.memory).output.join(&repl.pane)?;
            Ok((probe, shown))
        })?;
        repl.prompt.first = FirstSeen::of(&probe.readers, shown);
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
            let mut memory = lock_by(&repl.shared.memory, deadline).ok_or_else(others)?;
            let (probe, _, stand) = repl.wait_for(|_| true, deadline)?;
            repl.require_prompt(stand)?;
            memory.output.join(&repl.pane)?;
            Turn::new(repl, &mut memory, probe, deadline)?.take(&text)
        })
    }

    /// Presses Ctrl-C, leaves a pager if there is one, and returns at the next prompt. It presses
    /// nothing if the program is at its prompt already. Another thread may call this during a turn,
    /// which then enters no more lines.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// let shell = pane.repl(tmuxkit::Wait::text("$ "))?;
    /// assert!(shell.eval("sleep 100", Duration::from_secs(2)).is_err_and(|it| it.is_timeout()));
    /// shell.interrupt()?;
    /// assert_eq!(shell.eval("echo back", patience)?, "back\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`eval`](Self::eval), within the handle's timeout.
    pub fn interrupt(&self) -> Result<()> {
        self.operate_waiting(self.limits().timeout, |repl, deadline| {
            repl.shared.interrupts.fetch_add(1, Ordering::Relaxed);
            if repl.is_at_its_prompt(deadline)? {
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

    /// False only if the program is seen to be elsewhere, and has not exited.
    fn is_at_its_prompt(&self, deadline: Deadline) -> Result<bool> {
        let (mut standstill, mut pace) = (Standstill::default(), Pace::new(deadline));
        let settling = deadline.at_most(TO_SETTLE);
        loop {
            let (probe, shown, stand) = self.look_between_turns(&mut standstill)?;
            let is_elsewhere = !probe.readers.threads.is_empty()
                && !self.has_exited(&probe.readers)
                && (settling.passed() || !self.prompt.is_shown_by(&shown.line));
            if stand.is_some() || is_elsewhere {
                return Ok(stand == Some(Stand::AtPrompt));
            }
            if !pace.pause() {
                return Err(self.pane.timed_out("a sign of the REPL", deadline));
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
            let (probe, shown, stand) = self.look_between_turns(&mut standstill)?;
            Ok(stand.filter(|&it| wanted(it)).map(|it| (probe, shown, it)))
        })
    }

    fn look_between_turns(&self, standstill: &mut Standstill) -> Result<Seen> {
        let last_line = lock(&self.shared.last_line).clone();
        self.look(standstill, After::Turn(&last_line))
    }

    /// It is an error if the program has exited.
    fn look(&self, standstill: &mut Standstill, after: After) -> Result<Seen> {
        let asked = self.clock().now();
        let (probe, shown) = self.pane.probe_with_screen()?;
        let readers = &probe.readers;
        let still = standstill.after(readers, &shown, asked, self.clock().now());
        if !self.has_exited(readers) {
            let stand = self.prompt.stand(readers, &shown, still, after);
            return Ok((probe, shown, stand));
        }
        // A wrapper that ends with the REPL leaves a dead pane in a moment.
        let is_its_job = (self.prompt.first.as_ref()).is_some_and(|it| it.group == readers.group);
        match is_its_job && !readers.is_at_rest() {
            true => Ok((probe, shown, None)),
            false => Err(self
                .pane
                .busy("the REPL has exited, so its turns have ended")),
        }
    }

    fn has_exited(&self, readers: &Readers) -> bool {
        let process = self.prompt.first.as_ref().and_then(|first| first.process);
        let away = process.filter(|&it| !readers.threads.is_empty() && !readers.has_process(it));
        away.is_some_and(|process| self.pane.daemon.host().process_has_ended(process))
    }

    fn require_prompt(&self, stand: Stand) -> Result<()> {
        let why = match stand {
            Stand::AtPrompt => return Ok(()),
            Stand::InBlock | Stand::WantsMore => "waits for the rest of a statement",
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
