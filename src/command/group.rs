//! The caller's own commands: one, several in order, or several that are independent.
//!
//! tmux does not say which command of an invocation printed or failed, so a marker is printed
//! after each.

use std::ffi::OsStr;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Call, Command, Tmux, escape, refusal, unique};
use crate::base::error::{Error, Result};
use crate::base::text::Text;

struct Marker(String);

impl Marker {
    fn new() -> Self {
        Self(format!("<{}>", unique()))
    }

    fn command(&self) -> Command {
        Command::new("display-message").args(["-p", &self.0])
    }

    /// The output before each marker, and what follows the last.
    fn split<'a>(&self, mut output: &'a [u8]) -> (Vec<&'a [u8]>, &'a [u8]) {
        let (line, mut parts) = (format!("{}\n", self.0), Vec::new());
        while let Some((before, after)) = output.split_once_str(line.as_bytes()) {
            parts.push(before);
            output = after;
        }
        (parts, output)
    }
}

/// Runs of commands that can share an invocation.
///
/// A command that waits for a file or a shell fails without stopping those after it, and only the
/// invocation's status tells. tmux serves other clients during that wait, so giving it an
/// invocation of its own takes nothing away.
fn runs(commands: &[Command]) -> impl Iterator<Item = &[Command]> {
    const WAITING: [(&str, &str); 4] = [
        ("run-shell", "run"),
        ("source-file", "source"),
        ("load-buffer", "loadb"),
        ("save-buffer", "saveb"),
    ];
    let alone = |command: &Command| {
        command.ends_output() || WAITING.iter().any(|(full, alias)| command.is(full, alias))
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
                .any(Command::starts_daemon)
                .then_some(OsStr::new(".")),
        )
    }

    pub(crate) fn one(
        self: &Arc<Self>,
        command: &Command,
        index: Option<usize>,
    ) -> Result<Vec<u8>> {
        self.raw(std::slice::from_ref(command))
            .then(command.clone())
            .finish(|reply| match reply.status {
                0 => Ok(std::mem::take(&mut reply.stdout)),
                _ => Err(Some(refusal::classify_raw(
                    refusal::message(reply, command.sources_file()),
                    command,
                    index,
                ))),
            })
    }

    pub(crate) fn group(self: &Arc<Self>, commands: &[Command]) -> Result<Vec<u8>> {
        commands.iter().try_for_each(escape::check)?;
        let (mut output, mut done) = (Vec::new(), 0);
        for run in runs(commands) {
            let part = match run {
                [command] => self.one(command, Some(done)),
                _ => self.in_order(run, done),
            };
            output.append(&mut part?);
            done += run.len();
        }
        Ok(output)
    }

    fn in_order(self: &Arc<Self>, commands: &[Command], first: usize) -> Result<Vec<u8>> {
        let marker = Marker::new();
        let call = self.raw(commands).confirm_with(marker.command());
        let call = commands.iter().fold(call, |call, command| {
            call.then(command.clone()).support(marker.command())
        });
        call.finish(|reply| {
            let (parts, _) = marker.split(&reply.stdout);
            let failed = match parts.len() {
                count if reply.status == 0 && count > commands.len() => return Ok(parts.concat()),
                _ if reply.status == 0 => return Err(Some(call.cut_short())),
                // Not even the first marker: the line did not parse, and nothing ran.
                0 => self
                    .first_unparsable(commands)
                    .ok()
                    .flatten()
                    .map(|(at, _)| at),
                count => Some(count - 1),
            };
            // A hook can fail without stopping the group; no one command is then named.
            Err(failed.and_then(|at| {
                Some(refusal::classify_raw(
                    refusal::message(reply, false),
                    commands.get(at)?,
                    Some(first + at),
                ))
            }))
        })
    }

    /// Has tmux parse the commands without running them, one to a line. Gives the position of the
    /// first that fails, and why.
    fn first_unparsable(self: &Arc<Self>, commands: &[Command]) -> Result<Option<(usize, String)>> {
        let script = commands
            .iter()
            .map(|command| Ok(escape::script([command])? + "\n"))
            .collect::<Result<String>>()?;
        let call = self
            .call()
            .support(source(&["-n"]))
            .stdin(script.as_bytes());
        let said = call.finish(|reply| {
            Ok(String::from_utf8_lossy(&[&reply.stdout[..], &reply.stderr].concat()).into_owned())
        })?;
        let complaint = said
            .lines()
            .find_map(|line| line.strip_prefix("-:")?.split_once(": "));
        Ok(complaint.and_then(|(line, why)| {
            Some((line.parse::<usize>().ok()?.checked_sub(1)?, why.into()))
        }))
    }

    /// Refuses commands that tmux could not parse when their time came.
    pub(crate) fn require_parses(self: &Arc<Self>, commands: &[Command]) -> Result<()> {
        self.first_unparsable(commands)?
            .map_or(Ok(()), |(_, why)| Err(Error::invalid("command", why)))
    }

    pub(crate) fn batch(self: &Arc<Self>, commands: &[Command]) -> Vec<Result<Text>> {
        let outcomes = runs(commands).flat_map(|run| match run {
            [command] => vec![self.one(command, None)],
            _ => self
                .independently(run)
                .unwrap_or_else(|error| vec![Err(error); run.len()]),
        });
        outcomes.map(|outcome| outcome.map(Text::from)).collect()
    }

    /// Each line of a script fails alone, and `if-shell` puts off parsing a command until its turn.
    fn independently(self: &Arc<Self>, commands: &[Command]) -> Result<Vec<Result<Vec<u8>>>> {
        let (passed, ended) = (Marker::new(), Marker::new());
        let lines: Vec<Result<String>> = commands
            .iter()
            .map(|command| {
                let inner = escape::script([command, &passed.command()])?;
                Ok(format!(
                    "if-shell -F 1 '{inner}'\n{}\n",
                    escape::script([&ended.command()])?
                ))
            })
            .collect();
        let script: String = lines.iter().flatten().map(String::as_str).collect();
        let call = self.raw(commands).support(Command::new("start-server"));
        let reply = call
            .then(source(&[]))
            .stdin(script.as_bytes())
            .finish(|reply| Ok(std::mem::take(reply)))?;

        let (parts, _) = ended.split(&reply.stdout);
        let outputs: Vec<Option<&[u8]>> = parts
            .iter()
            .map(|part| passed.split(part).0.first().copied())
            .collect();
        let message = refusal::message(&reply, false);
        let failures = outputs.iter().filter(|output| output.is_none()).count();
        // Each failure says one line, as a rule. Where that does not add up, each gets them all.
        let mut own_lines = (message.lines().count() == failures).then(|| message.lines());
        let mut outputs = outputs.into_iter();
        let outcomes = commands.iter().zip(lines).map(|(command, line)| {
            line?;
            match outputs.next() {
                None => Err(Error::protocol(
                    "the batch ended early, and this command may have run",
                )),
                Some(Some(output)) => Ok(output.to_vec()),
                Some(None) => {
                    let own = own_lines.as_mut().and_then(Iterator::next);
                    Err(refusal::classify_raw(
                        own.unwrap_or(&message).into(),
                        command,
                        None,
                    ))
                }
            }
        });
        Ok(outcomes.collect())
    }
}
