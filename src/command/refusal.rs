//! Turns tmux's words into an [`Error`].

use bstr::ByteSlice;

use super::{Command, Failure, Obstacle};
use crate::base::error::{Error, FailedCommand, Kind};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::transport::Reply;

/// How tmux's complaints about a missing object start. Its id or name follows.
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

/// How its complaints about a name or index that is taken start.
const TAKEN: [(&str, Kind); 4] = [
    ("duplicate session: ", Kind::Session),
    ("index in use: ", Kind::Winlink),
    ("same index: ", Kind::Winlink),
    ("create window failed: index ", Kind::Winlink),
];

const NO_SESSION: &str = "no current target";
const NO_CLIENT: &str = "no current client";

/// tmux's complaint, or the exit status if it made none.
///
/// A script's syntax errors come on stdout, which otherwise may hold anything private. So a line
/// from there counts only if it starts with a position in a script.
pub(super) fn message(reply: &Reply, sources_file: bool) -> String {
    let stderr = reply.stderr.to_str_lossy();
    let stdout = reply.stdout.to_str_lossy();
    let is_syntax_error =
        |line: &&str| file_of(line).is_some_and(|file| sources_file || file == "-");
    let lines: Vec<_> = stderr
        .lines()
        .chain(stdout.lines().filter(is_syntax_error))
        .map(without_position)
        .collect();
    if lines.is_empty() {
        format!("exit status {}", reply.status)
    } else {
        lines.join("\n")
    }
}

/// The file that a line such as `tmux.conf:3: unknown command` is about.
fn file_of(line: &str) -> Option<&str> {
    let (position, _) = line.split_once(": ")?;
    let (file, number) = position.rsplit_once(':')?;
    number.parse::<u32>().is_ok().then_some(file)
}

/// Drops the `-:3: ` that marks a line of one of our own scripts.
fn without_position(line: &str) -> &str {
    line.strip_prefix("-:")
        .and_then(|rest| rest.split_once(": "))
        .map_or(line, |(_, message)| message)
}

/// The failure of a typed call that ran `commands`, and that a message shows as `line`.
pub(super) fn classify<'a>(
    reply: &Reply,
    mut commands: impl Iterator<Item = &'a Command> + Clone,
    line: String,
) -> Failure {
    let message = message(reply, commands.clone().any(Command::sources_file));
    let target = commands
        .find_map(|command| command.value_of("-t"))
        .map(String::from_utf8_lossy);
    let target = target.as_deref();
    if let Some(error) =
        about_an_object(&message, target, None).or_else(|| for_typed_calls(&message, target))
    {
        return error.into();
    }
    let obstacle = match message.as_str() {
        NO_SESSION => Some(Obstacle::NoSession),
        NO_CLIENT => Some(Obstacle::NoClient),
        _ => None,
    };
    Failure::new(
        obstacle,
        about_the_command(message, FailedCommand { line, index: None }),
    )
}

/// The error for one of the caller's own commands, which always names it.
pub(super) fn classify_raw(message: String, failed: &Command, index: Option<usize>) -> Error {
    let command = FailedCommand {
        line: failed.to_string(),
        index,
    };
    let target = failed.value_of("-t").map(String::from_utf8_lossy);
    about_an_object(&message, target.as_deref(), Some(&command))
        .unwrap_or_else(|| about_the_command(message, command))
}

/// These variants have no room for the command, so raw commands do not get them.
fn for_typed_calls(message: &str, target: Option<&str>) -> Option<Error> {
    if message == "target pane has exited" {
        let pane = PaneId::from_bytes(target?.as_bytes())?;
        return Some(Error::PaneDead {
            pane,
            screen: Text::default(),
        });
    }
    Some(Error::Ambiguous {
        kind: Kind::Option,
        target: message.strip_prefix("ambiguous option: ")?.into(),
        matches: Vec::new(),
        advice: "write the name in full",
    })
}

fn about_the_command(message: String, command: FailedCommand) -> Error {
    if message.contains("no space for") || message.contains("pane too small") {
        Error::NoSpace { command }
    } else {
        Error::Tmux { command, message }
    }
}

/// The error for an object that is missing, or is in the way.
fn about_an_object(
    message: &str,
    target: Option<&str>,
    command: Option<&FailedCommand>,
) -> Option<Error> {
    let first = message.lines().next()?;
    let command = command.cloned();
    if let Some((kind, target)) = look_up(&TAKEN, first) {
        let target = match kind {
            Kind::Winlink => target.trim_end_matches(" in use"),
            _ => target,
        };
        return Some(Error::AlreadyExists {
            kind,
            target: target.into(),
            command,
        });
    }
    let (kind, target) = match first {
        // With no session at all, tmux gives up before it reads the target.
        NO_SESSION => named_by(target?)?,
        _ => look_up(&MISSING, first)?,
    };
    Some(Error::NotFound {
        kind,
        target: target.into(),
        command,
    })
}

fn look_up<'a>(table: &[(&str, Kind)], line: &'a str) -> Option<(Kind, &'a str)> {
    table
        .iter()
        .find_map(|(words, kind)| Some((*kind, line.strip_prefix(words)?)))
}

/// The outermost object that a target names.
fn named_by(target: &str) -> Option<(Kind, &str)> {
    Some(match target.as_bytes().first()? {
        b'%' => (Kind::Pane, target),
        b'@' => (Kind::Window, target),
        _ => (Kind::Session, target.split(':').next()?),
    })
}
