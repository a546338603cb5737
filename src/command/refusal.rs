//! Turns tmux's words into an [`Error`].

use super::Command;
use crate::base::error::{Error, FailedCommand, Kind};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::transport::Reply;

/// tmux's complaint. Some failures say nothing. A script's syntax errors come on stdout, which
/// otherwise may hold anything private.
pub(super) fn message(reply: &Reply, sources_file: bool) -> String {
    let (stderr, stdout) = (
        String::from_utf8_lossy(&reply.stderr),
        String::from_utf8_lossy(&reply.stdout),
    );
    let has_position = |line: &&str| {
        let position = line
            .split_once(": ")
            .and_then(|(position, _)| position.rsplit_once(':'));
        position.is_some_and(|(file, number)| {
            (sources_file || file == "-") && number.parse::<u32>().is_ok()
        })
    };
    let lines: Vec<_> = stderr
        .lines()
        .chain(stdout.lines().filter(has_position))
        .map(without_position)
        .collect();
    if lines.is_empty() {
        format!("exit status {}", reply.status)
    } else {
        lines.join("\n")
    }
}

/// Drops the `-:3: ` that marks a line of one of our own scripts.
fn without_position(line: &str) -> &str {
    line.strip_prefix("-:")
        .and_then(|rest| rest.split_once(": "))
        .map_or(line, |(_, message)| message)
}

pub(super) fn classify<'a>(
    reply: &Reply,
    commands: impl Iterator<Item = &'a Command> + Clone,
    line: String,
) -> Error {
    let message = message(reply, commands.clone().any(Command::sources_file));
    let target = commands
        .filter_map(|command| command.value_of("-t"))
        .next()
        .map(String::from_utf8_lossy);
    let pane = target
        .as_deref()
        .and_then(|target| target.parse::<PaneId>().ok());
    let command = FailedCommand { line, index: None };
    match (typed(&message, target.as_deref(), None), pane) {
        (Some(error), _) => error,
        (None, Some(pane)) if message == "target pane has exited" => Error::PaneDead {
            pane,
            screen: Text::default(),
        },
        (None, _) => match message.strip_prefix("ambiguous option: ") {
            Some(name) => Error::Ambiguous {
                kind: Kind::Option,
                target: name.into(),
                matches: Vec::new(),
                advice: "write the name in full",
            },
            None => untyped(message, command),
        },
    }
}

/// The error for one of the caller's own commands, which always names it.
pub(super) fn classify_raw(message: String, failed: &Command, index: Option<usize>) -> Error {
    let command = FailedCommand {
        line: failed.to_string(),
        index,
    };
    let target = failed.value_of("-t").map(String::from_utf8_lossy);
    typed(&message, target.as_deref(), Some(&command)).unwrap_or_else(|| untyped(message, command))
}

fn untyped(message: String, command: FailedCommand) -> Error {
    let no_space = ["no space for", "pane too small"]
        .iter()
        .any(|words| message.contains(words));
    if no_space {
        Error::NoSpace { command }
    } else {
        Error::Tmux { command, message }
    }
}

fn typed(message: &str, target: Option<&str>, command: Option<&FailedCommand>) -> Option<Error> {
    const MISSING: [(&str, Kind); 11] = [
        ("can't find session: ", Kind::Session),
        ("no such session: ", Kind::Session),
        ("can't find window: ", Kind::Window),
        ("no such window: ", Kind::Window),
        ("can't find pane: ", Kind::Pane),
        ("no such pane: ", Kind::Pane),
        ("can't find client: ", Kind::Client),
        ("no buffer ", Kind::Buffer),
        ("unknown buffer: ", Kind::Buffer),
        ("invalid option: ", Kind::Option),
        ("unknown option: ", Kind::Option),
    ];
    const TAKEN: [(&str, Kind); 4] = [
        ("duplicate session: ", Kind::Session),
        ("index in use: ", Kind::Winlink),
        ("same index: ", Kind::Winlink),
        ("create window failed: index ", Kind::Winlink),
    ];
    let first = message.lines().next()?;
    let lookup = |table: &[(&str, Kind)]| {
        table
            .iter()
            .find_map(|(words, kind)| Some((*kind, first.strip_prefix(words)?)))
    };
    let command = command.cloned();
    if let Some((kind, target)) = lookup(&TAKEN) {
        let target = if kind == Kind::Winlink {
            target.trim_end_matches(" in use")
        } else {
            target
        };
        return Some(Error::AlreadyExists {
            kind,
            target: target.into(),
            command,
        });
    }
    // With no session at all, tmux gives up before it reads the target.
    let (kind, target) = lookup(&MISSING).or_else(|| {
        let target = target.filter(|_| first == "no current target")?;
        Some(match target.as_bytes().first()? {
            b'%' => (Kind::Pane, target),
            b'@' => (Kind::Window, target),
            _ => (Kind::Session, target.split(':').next()?),
        })
    })?;
    Some(Error::NotFound {
        kind,
        target: target.into(),
        command,
    })
}
