//! One turn at a REPL: typing its input, and collecting the answer.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use bstr::ByteSlice;

use super::answer::Answer;
use super::output::{LONGEST, ReplOutput};
use super::prompt::{After, Stand};
use super::{Repl, after_typing};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::lock::lock;
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::drive::input::{Way, longest_line};
use crate::drive::talk::message;
use crate::drive::talk::probe::{Probe, Shown};
use crate::drive::talk::question::Standstill;
use crate::drive::talk::submit::TEXT_SENT;
use crate::host::Terminal;

/// How much of the newest output a turn that fails still makes into text.
const IN_AN_ERROR: usize = 1 << 20;

/// What a [`Repl`] keeps from one turn to the next.
#[derive(Default)]
pub(super) struct TurnMemory {
    pub output: ReplOutput,
    /// Whether its line editor has been seen to take marked pastes.
    takes_pastes: bool,
}

/// How input of several lines is typed.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Typing {
    /// The terminal collects each line.
    Lines,
    /// Each line is typed and entered. readline would hand a paste over as one line, which gdb
    /// cannot take.
    Readline,
    /// All is one paste, since such an editor indents the lines that are entered.
    Paste,
    /// Each line and its line feed are pasted, which suits an editor whether it takes marked pastes
    /// or not.
    PasteByLines,
}

impl Typing {
    fn of(terminal: Terminal, takes_pastes: bool) -> Self {
        match terminal {
            _ if terminal.canonical => Self::Lines,
            _ if terminal.signals && !terminal.maps_return => Self::Readline,
            _ if takes_pastes => Self::Paste,
            _ => Self::PasteByLines,
        }
    }
}

pub(super) struct Turn<'a> {
    repl: &'a Repl,
    memory: &'a mut TurnMemory,
    deadline: Deadline<'a>,
    tty: PathBuf,
    terminal: Terminal,
    typing: Typing,
    /// The latest probe.
    probe: Probe,
    /// The answer to the lines so far.
    answer: Vec<u8>,
    /// The REPL's count of those when the turn began.
    interrupts: u64,
    has_typed: bool,
    /// Whether the output holds what has come since the latest Enter.
    is_answering: bool,
}

impl<'a> Turn<'a> {
    /// `probe` has shown the REPL at its prompt.
    pub fn new(
        repl: &'a Repl,
        memory: &'a mut TurnMemory,
        probe: Probe,
        deadline: Deadline<'a>,
    ) -> Result<Self> {
        let place = probe.tty.path.clone().zip(probe.readers.terminal);
        let unexamined = || repl.pane.busy("its terminal cannot be examined");
        let (tty, terminal) = place.ok_or_else(unexamined)?;
        let takes_pastes = probe.tty.marks_pastes.unwrap_or(memory.takes_pastes);
        Ok(Self {
            typing: Typing::of(terminal, takes_pastes),
            repl,
            memory,
            deadline,
            tty,
            terminal,
            probe,
            answer: Vec::new(),
            interrupts: repl.shared.interrupts.load(Ordering::Relaxed),
            has_typed: false,
            is_answering: false,
        })
    }

    /// Gives the REPL `text`, and returns its answer.
    pub fn take(mut self, text: &[u8]) -> Result<Text> {
        let stand = self.enter_all(text);
        let ended = stand.and_then(|stand| self.repl.require_prompt(stand));
        let ended = ended.map_err(|error| self.explain(error));
        self.memory.output.bytes = Vec::new();
        ended.map(|()| self.answer.into())
    }

    fn enter_all(&mut self, text: &[u8]) -> Result<Stand> {
        // To gdb, an empty line means the last command again.
        let text = text.trim_end_with(|letter| letter == '\n');
        let mut lines = match self.typing {
            Typing::Paste => vec![text],
            _ => Vec::from_iter(text.split_str("\n")),
        };
        if self.typing == Typing::Lines {
            self.repl.pane.check_length(longest_line(text))?;
        }
        let (last, mut stand) = (lines.pop().unwrap_or_default(), Stand::AtPrompt);
        for (number, line) in (1..).zip(lines) {
            let is_pasted = self.typing == Typing::PasteByLines;
            if is_pasted || stand != Stand::AtPrompt || !line.trim_ascii().is_empty() {
                stand = self.enter(line, After::Line)?;
            }
            if let Stand::InPager | Stand::Asks = stand {
                return Ok(stand);
            }
            if self.repl.shared.interrupts.load(Ordering::Relaxed) != self.interrupts {
                let why = format!("it was interrupted, and no line after line {number} was sent");
                return Err(self.repl.pane.busy(why));
            }
        }
        match self.enter(last, After::LastLine)? {
            Stand::InBlock => self.enter(b"", After::Block),
            stand => Ok(stand),
        }
    }

    /// Types and enters `line`, and adds what the REPL prints to the answer.
    fn enter(&mut self, line: &[u8], after: After) -> Result<Stand> {
        let pane = &self.repl.pane;
        self.is_answering = false;
        if self.typing != Typing::Lines && !line.is_empty() {
            let (keys, way) = match self.typing {
                // Ctrl-V keeps a tab from completing a word.
                Typing::Readline => (line.replace("\t", "\x16\t"), Way::Typed),
                _ => (line.into(), Way::Pasted),
            };
            self.write(&keys, way)?;
            (self.probe, _) = pane.wait_until_read(&keys, &self.probe, TEXT_SENT, self.deadline)?;
        }
        self.memory.output.begin(pane, &self.tty, self.deadline)?;
        match (self.typing, after) {
            (Typing::Lines, _) => self.write(&message::ended(line, self.terminal), Way::Typed),
            (Typing::PasteByLines, After::Line) => self.write(b"\n", Way::Pasted),
            _ => self.write(b"\r", Way::Typed),
        }?;
        self.is_answering = true;
        let stand = self.wait(after)?;
        self.add_the_output(stand).map(|()| stand)
    }

    /// An editor that takes pastes only draws its input until it hands that over. Whether it is one
    /// may show only then.
    fn add_the_output(&mut self, stand: Stand) -> Result<()> {
        let answer = self.answer_in(&self.memory.output.bytes);
        match (self.typing, answer.is_marked) {
            (Typing::Paste, false) if stand != Stand::AtPrompt => return Ok(()),
            (Typing::PasteByLines, true) if !self.memory.takes_pastes => self.answer.clear(),
            _ => {}
        }
        self.memory.takes_pastes |= answer.is_marked;
        let prompt = Some(&self.repl.prompt).filter(|_| stand == Stand::AtPrompt);
        self.answer
            .extend(answer.without(|line| prompt?.start_in(line)));
        match self.answer.len() > LONGEST {
            true => Err(Error::too_large("the REPL's answer", LONGEST)),
            false => Ok(()),
        }
    }

    fn write(&mut self, bytes: &[u8], way: Way) -> Result<()> {
        self.repl.pane.write(bytes, way)?;
        self.has_typed = true;
        Ok(())
    }

    /// Waits until the REPL waits again, and all that it has printed has been read.
    fn wait(&mut self, after: After) -> Result<Stand> {
        let (pane, output) = (&self.repl.pane, &mut self.memory.output);
        let (mut standstill, mut pace) = (Standstill::default(), Pace::new(self.deadline));
        // A screen can lag, so only one from after the output has been read counts.
        let mut caught_up: Option<(Stand, Shown)> = None;
        loop {
            let (probe, shown, stand) = self.repl.look(&mut standstill, after)?;
            let (found, earlier) = (stand.map(|stand| (stand, shown)), caught_up.take());
            let has_begun =
                !output.bytes.is_empty() || !self.terminal.echoes && self.terminal.canonical;
            match found {
                Some((stand, ref shown)) if found == earlier && has_begun => {
                    lock(&self.repl.shared.last_line).clone_from(&shown.line);
                    self.probe = probe;
                    return Ok(stand);
                }
                Some(_) if earlier.is_none() => {
                    output.catch_up(pane, &self.tty, self.deadline)?;
                    caught_up = found;
                    continue;
                }
                _ => {}
            }
            let mut heard = Ok(());
            if !pace.pause_with(|due| heard = output.listen(pane, due)) {
                let what = format!("the REPL in pane {pane} to answer; `interrupt` stops it");
                return Err(self.deadline.missed(what, self.so_far()));
            }
            heard?;
        }
    }

    fn answer_in(&self, output: &[u8]) -> Answer {
        Answer::in_output(output, self.terminal.echoes || !self.terminal.canonical)
    }

    /// The newest of the answer.
    fn so_far(&self) -> Text {
        let output = &self.memory.output.bytes[..];
        let newest = output.len().saturating_sub(IN_AN_ERROR);
        let rest = match self.is_answering {
            true if newest == 0 => self.answer_in(output).so_far(),
            true => Answer::in_output(&output[newest..], true).so_far(),
            false => Vec::new(),
        };
        [&self.answer[..], &rest].concat().into()
    }

    fn explain(&self, error: Error) -> Error {
        match error {
            // A pane that has closed has left only its output to tell why.
            Error::NotFound { .. } | Error::DaemonNotUp { .. } => {
                self.repl.pane.dead(self.so_far())
            }
            error if self.has_typed => after_typing("input was sent", error),
            error => error,
        }
    }
}
