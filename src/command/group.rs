//! The caller's own commands: one, several in order, or several that are independent.
//!
//! tmux does not say which command of an invocation printed or failed, so a marker is printed
//! after each.

use std::ffi::OsStr;
use std::slice;
use std::sync::Arc;

use bstr::ByteSlice;

use super::answer::Answer;
use super::payload::{self, BLOCK_COMMANDS};
use super::table::Trait::{EndsOutput, Starts, Waits};
use super::{Call, Command, Failure, Tmux, escape, refusal, unique};
use crate::base::error::{Error, Result};
use crate::base::text::Text;

/// The daemon serves nobody else during an invocation, and a group's cannot be split. This many
/// quick commands take it about 0.2 s.
const GROUP_LIMIT: usize = 5000;

/// How many of a batch's commands, and how many bytes of them, share an invocation.
const BATCH_COMMANDS: usize = 500;
const BATCH_BYTES: usize = 64 << 10;

/// A line that is printed between commands, and that none of them would print.
struct Marker(String);

impl Marker {
    fn new() -> Self {
        Self(format!("<{}>", unique()))
    }

    fn command(&self) -> Command {
        Command::print(&self.0)
    }

    /// The output before each marker. What follows the last is left out.
    fn parts<'a>(&self, output: &'a [u8]) -> Vec<&'a [u8]> {
        let mut parts: Vec<_> = output.split_str(&format!("{}\n", self.0)).collect();
        parts.pop();
        parts
    }
}

/// Runs of commands that can share an invocation.
///
/// A command that waits for a file or a shell fails without stopping those after it, and only the
/// invocation's status tells. tmux serves other clients during that wait, so giving it an
/// invocation of its own takes nothing away. One that needs a newer tmux is refused alone too.
fn runs(commands: &[Command]) -> impl Iterator<Item = &[Command]> {
    let alone = |command: &Command| {
        command.has(EndsOutput) || command.has(Waits) || command.needs.is_some()
    };
    commands.chunk_by(move |a, b| !alone(a) && !alone(b))
}

fn source(flags: &[&str]) -> Command {
    Command::new("source-file").args(flags).arg("-")
}

impl Tmux {
    /// A call that starts a daemon if tmux's own client would for these commands.
    fn raw(self: &Arc<Self>, commands: &[Command]) -> Call<'_> {
        self.call().start_in(
            commands
                .iter()
                .any(|command| command.has(Starts))
                .then_some(OsStr::new(".")),
        )
    }

    /// Runs one command. `index` is its position in the group that it belongs to.
    pub(crate) fn one(
        self: &Arc<Self>,
        command: &Command,
        index: Option<usize>,
    ) -> Result<Vec<u8>> {
        let call = self.raw(slice::from_ref(command)).then_raw(command.clone());
        let output = call.send(|answer| {
            if !answer.has_complaint() {
                return Ok(answer.reply.stdout);
            }
            let message = refusal::message(&answer.reply, command.is("source-file"));
            let error = if answer.reached_its_end && !command.may_fail_late() {
                refusal::of_a_hook(&message, refusal::failed_command(command, index))
            } else {
                refusal::classify_raw(message, command, index)
            };
            Err(error.into())
        });
        output.map_err(Failure::into_error)
    }

    pub(crate) fn group(self: &Arc<Self>, commands: &[Command]) -> Result<Vec<u8>> {
        // Whatever could not be sent is refused before anything runs.
        for run in runs(commands) {
            if run.len() > GROUP_LIMIT {
                let reason = format!(
                    "it has {} commands for one invocation, and the limit is {GROUP_LIMIT}; \
                     use `batch`, or several groups",
                    run.len()
                );
                return Err(Error::invalid("group", reason));
            }
            if run.len() < commands.len() {
                self.marked(run, &Marker::new()).check()?;
            }
        }
        let mut output = Vec::new();
        let mut done = 0;
        for run in runs(commands) {
            output.append(&mut match run {
                [command] => self.one(command, Some(done))?,
                _ => self.in_order(run, done)?,
            });
            done += run.len();
        }
        Ok(output)
    }

    /// Runs `commands` in one invocation. `first` is the position of the first in its group.
    fn in_order(self: &Arc<Self>, commands: &[Command], first: usize) -> Result<Vec<u8>> {
        let marker = Marker::new();
        let call = self.marked(commands, &marker);
        let output = call.send(|answer| {
            let parts = marker.parts(&answer.reply.stdout);
            if !answer.has_complaint() {
                return Ok(parts.concat());
            }
            let message = refusal::message(&answer.reply, false);
            let error = match self.first_failed(commands, parts.len(), &answer) {
                Some(at) => refusal::classify_raw(message, &commands[at], Some(first + at)),
                // They all ran, so no one command is named, and no error may say that nothing did.
                None => refusal::after_running(message, call.describe()),
            };
            Err(error.into())
        });
        output.map_err(Failure::into_error)
    }

    /// A call that prints `marker` before the commands and after each of them.
    fn marked(self: &Arc<Self>, commands: &[Command], marker: &Marker) -> Call<'_> {
        let mut call = self.raw(commands).support(marker.command());
        for command in commands {
            call = call.then_raw(command.clone()).support(marker.command());
        }
        call
    }

    /// Which of `commands` stopped an invocation that printed this many `markers`.
    fn first_failed(
        self: &Arc<Self>,
        commands: &[Command],
        markers: usize,
        answer: &Answer,
    ) -> Option<usize> {
        if answer.reached_its_end {
            return None;
        }
        let unparsable = |from: usize, count: usize| {
            let suspects = &commands[from..commands.len().min(from.saturating_add(count))];
            Some(from + self.first_unparsable(suspects).ok()??)
        };
        match markers.checked_sub(1) {
            // Not even the first marker came, so the commands did not parse and none ran.
            None => unparsable(0, commands.len()),
            Some(next) if next >= commands.len() => None,
            // 3.2a parses each block of a long group only when its turn comes.
            Some(next) if 2 * commands.len() > BLOCK_COMMANDS => {
                unparsable(next, BLOCK_COMMANDS).or(Some(next))
            }
            Some(next) => Some(next),
        }
    }

    /// The position of the first command that does not parse. None of them runs.
    fn first_unparsable(self: &Arc<Self>, commands: &[Command]) -> Result<Option<usize>> {
        let mut script = String::new();
        for command in commands {
            script += &escape::script([command])?;
            script.push('\n');
        }
        let call = self.call().support(source(&["-n"]));
        let reply = call.stdin(script.as_bytes()).send(|it| Ok(it.reply));
        let reply = reply.map_err(Failure::into_error)?;
        let said = [reply.stdout, reply.stderr].concat();
        Ok(said.to_str_lossy().lines().find_map(line_complained_of))
    }

    pub(crate) fn batch(self: &Arc<Self>, commands: &[Command]) -> Vec<Result<Text>> {
        let mut outcomes = Vec::with_capacity(commands.len());
        for run in runs(commands).flat_map(|run| payload::cut(run, BATCH_COMMANDS, BATCH_BYTES)) {
            let sent = match run {
                [command] => Ok(vec![self.one(command, None)]),
                _ => self.independently(run),
            };
            match sent {
                Ok(sent) => {
                    outcomes.extend(sent.into_iter().map(|outcome| outcome.map(Text::from)))
                }
                // A daemon that does not answer would hold up each later invocation just as long.
                Err(error @ (Error::Timeout { .. } | Error::Cancelled)) => {
                    outcomes.resize(commands.len(), Err(error));
                    break;
                }
                Err(error) => outcomes.resize(outcomes.len() + run.len(), Err(error)),
            }
        }
        outcomes
    }

    /// Runs `commands` in one invocation, each whether or not those before it failed.
    fn independently(self: &Arc<Self>, commands: &[Command]) -> Result<Vec<Result<Vec<u8>>>> {
        // Each line of a script fails alone, and `if-shell` puts off parsing a command until its
        // turn. One marker follows a command that passed, and another follows every command.
        let passed = Marker::new();
        let ended = Marker::new();
        let defer = escape::script([&Command::new("if-shell").args(["-F", "1"]).unaliased()])?;
        let end_line = escape::script([&ended.command()])?;
        let mut script = String::new();
        for command in commands {
            // A command that cannot be written is left out, and gets its error below.
            if let Ok(inner) = escape::script([command, &passed.command()]) {
                script += &format!("{defer} '{inner}'\n{end_line}\n");
            }
        }
        let call = self.raw(commands).support(Command::new("start-server"));
        let reply = call.then(source(&[])).stdin(script.as_bytes()).reply()?;

        let outputs: Vec<Option<&[u8]>> = ended
            .parts(&reply.stdout)
            .into_iter()
            .map(|part| passed.parts(part).first().copied())
            .collect();
        let failures = outputs.iter().filter(|output| output.is_none()).count();
        let mut complaints = share_out(&refusal::message(&reply, false), failures).into_iter();
        let mut outputs = outputs.into_iter();
        let outcomes = commands.iter().map(|command| {
            escape::check(command)?;
            let ended_early =
                || Error::protocol("the batch ended early, and this command may have run");
            match outputs.next().ok_or_else(ended_early)? {
                Some(output) => Ok(output.to_vec()),
                None => Err(refusal::classify_raw(
                    complaints.next().unwrap_or_default(),
                    command,
                    None,
                )),
            }
        });
        Ok(outcomes.collect())
    }
}

/// A complaint for each of `failures`. Each says one line, as a rule. Where that does not add up,
/// each gets the whole message.
fn share_out(message: &str, failures: usize) -> Vec<String> {
    if message.lines().count() == failures {
        message.lines().map(String::from).collect()
    } else {
        vec![message.into(); failures]
    }
}

/// The line, counted from 0, that a complaint such as `-:3: unknown command: x` is about.
fn line_complained_of(complaint: &str) -> Option<usize> {
    let (line, _) = complaint.strip_prefix("-:")?.split_once(": ")?;
    line.parse::<usize>().ok()?.checked_sub(1)
}
