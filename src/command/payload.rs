//! Packing commands for a client: as its arguments if they fit, and otherwise as a script.

use std::borrow::Cow;

use super::format::variable;
use super::{Command, escape, unique};
use crate::base::error::{Error, Result};
use crate::transport::INPUT_LIMIT;

/// tmux takes 16,364 bytes of arguments.
const ARGV_BYTES: usize = 16_300;
/// 3.7 takes 1,000 arguments, but its client parses them all too, so a script is quicker long
/// before that.
const ARGV_COUNT: usize = 150;

/// The daemon serves nobody else while it parses a script. This much takes it about 0.2 s.
const SCRIPT_LIMIT: usize = 1536 << 10;

/// The time that tmux takes over a list of commands grows with their number times their length. So
/// a long list is cut into blocks of at most this many commands, and about this many bytes.
pub(super) const BLOCK_COMMANDS: usize = 100;
const BLOCK_BYTES: usize = 32 << 10;

pub(super) struct Payload<'a> {
    pub args: Vec<Vec<u8>>,
    pub stdin: Cow<'a, [u8]>,
}

impl<'a> Payload<'a> {
    /// Packs `commands`, which are to run in order until one fails, and the `stdin` that they read.
    /// If it `keeps_private`, private text goes in a script.
    pub fn new(
        commands: &[Command],
        stdin: &'a [u8],
        may_start: bool,
        keeps_private: bool,
    ) -> Result<Self> {
        commands.iter().try_for_each(escape::check)?;
        if stdin.len() > INPUT_LIMIT {
            return Err(Error::too_large("the input for tmux", INPUT_LIMIT));
        }
        // A daemon keeps the arguments of the client that started it, where `ps` shows them.
        let would_show =
            (may_start || keeps_private) && commands.iter().any(Command::hides_something);
        let wants_script = would_show || commands.iter().any(|it| it.names_its_caller);
        if is_short(commands.iter()) && (!wants_script || !stdin.is_empty()) {
            return Ok(Self {
                args: argv(commands),
                stdin: stdin.into(),
            });
        }
        if !stdin.is_empty() {
            return Err(Error::too_large("the command line", ARGV_BYTES));
        }

        // Escaping only lengthens a word, so what is too long as it stands need not be escaped.
        let script = if commands.iter().map(Command::length).sum::<usize>() <= SCRIPT_LIMIT {
            Some(script(commands)?)
        } else {
            None
        };
        let script = script
            .filter(|script| script.len() <= SCRIPT_LIMIT)
            .ok_or_else(|| Error::too_large("the text of the commands", SCRIPT_LIMIT))?;
        let start = may_start.then(|| Command::new("start-server").unaliased());
        let source = Command::new("source-file").arg("-").unaliased();
        Ok(Self {
            args: argv(&Vec::from_iter(start.into_iter().chain([source]))),
            stdin: script.into_bytes().into(),
        })
    }
}

/// Whether `commands` fit among a client's arguments.
pub(super) fn is_short<'a>(commands: impl Iterator<Item = &'a Command> + Clone) -> bool {
    // Each command has a `;` with it. Each argument has a NUL, and perhaps a backslash.
    let words = commands.clone().map(|command| command.words.len() + 1);
    let count: usize = words.sum();
    let bytes = commands.map(Command::length).sum::<usize>() + 2 * count;
    count <= ARGV_COUNT && bytes <= ARGV_BYTES
}

/// `commands` as the arguments of a tmux client.
pub(super) fn argv(commands: &[Command]) -> Vec<Vec<u8>> {
    let mut argv = Vec::new();
    for command in commands {
        if !argv.is_empty() {
            argv.push(b";".to_vec());
        }
        argv.extend(command.written().map(escape::argument));
    }
    argv
}

/// A script that runs `commands` in order until one fails, with nothing in between.
///
/// A failure stops only its own line. So each block but the first runs only if a hidden variable
/// shows that the block before it reached its end.
fn script(commands: &[Command]) -> Result<String> {
    let blocks = cut(commands, BLOCK_COMMANDS, BLOCK_BYTES);
    if blocks.len() < 2 {
        return Ok(escape::script(commands)? + "\n");
    }
    let done = unique();
    let set_done = || Command::new("set-environment").arg("-g").unaliased();
    let mut script = String::new();
    for (number, block) in blocks.iter().enumerate() {
        let is_due = match number {
            0 => 1.into(),
            _ => variable(&done).equals(number).surely(),
        };
        let check = Command::new("if-shell").arg("-F").arg(is_due).unaliased();
        let count = set_done().args(["-h", &done, &(number + 1).to_string()]);
        let is_last = number + 1 == blocks.len();
        let body = escape::script(block.iter().chain((!is_last).then_some(&count)))?;
        script += &format!("{} {{ {body} }}\n", escape::script([&check])?);
    }
    Ok(script + &escape::script([&set_done().args(["-u", &done])])? + "\n")
}

/// Cuts `commands` into runs of at most `most` commands and `bytes` bytes. A longer command is a
/// run by itself.
pub(super) fn cut(mut commands: &[Command], most: usize, bytes: usize) -> Vec<&[Command]> {
    let mut runs = Vec::new();
    while !commands.is_empty() {
        let mut length = 0;
        let mut count = 0;
        for command in commands.iter().take(most) {
            length += command.length();
            if length > bytes && count > 0 {
                break;
            }
            count += 1;
        }
        let (run, rest) = commands.split_at(count);
        runs.push(run);
        commands = rest;
    }
    runs
}
