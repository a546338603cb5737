//! Turns tmux's words into an [`Error`].

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use super::table::Trait::RunsOthers;
use super::{Command, Failure, Obstacle};
use crate::base::error::{Error, FailedCommand, Kind, Result};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::transport::{NEXT, Reply};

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
const READ_ONLY: &str = "client is read-only";
/// The words for a `send-keys` that its own count has stopped.
const NO_COUNT: [&str; 2] = ["repeat count too small", "repeat count invalid"];
const NOT_ALLOWED: &str = "access not allowed";

/// The files as which tmux knows our own scripts.
const OWN_SCRIPTS: [&str; 2] = ["-", NEXT];

/// The most bytes of tmux's words, or of a command line, that a message holds.
const LONGEST: usize = 1000;

/// Refuses the reply to a user who is not on the access list. Its status is 0.
pub(super) fn require_access(reply: &Reply, socket: &Path) -> Result<()> {
    if !reply
        .stderr
        .lines()
        .any(|line| line == NOT_ALLOWED.as_bytes())
    {
        return Ok(());
    }
    let cause = io::Error::new(
        io::ErrorKind::PermissionDenied,
        "access not allowed: this user is not on its access list",
    );
    Err(Error::unsent(
        format!("use the tmux server on {socket:?}"),
        cause,
    ))
}

/// `text`, cut off if it is too long for a message.
pub(super) fn shortened(mut text: String) -> String {
    if text.len() > LONGEST {
        let end = (0..=LONGEST)
            .rfind(|&at| text.is_char_boundary(at))
            .unwrap_or(0);
        text.replace_range(end.., "...");
    }
    text
}

/// tmux's complaint, or the exit status if it made none.
///
/// A script's syntax errors come on stdout, which otherwise may hold anything private. So a line
/// from there counts only if it starts with a position in a script.
pub(super) fn message(reply: &Reply, sources_file: bool) -> String {
    let stderr = reply.stderr.to_str_lossy();
    let stdout = reply.stdout.to_str_lossy();
    let is_syntax_error =
        |line: &&str| file_of(line).is_some_and(|file| sources_file || OWN_SCRIPTS.contains(&file));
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
    match line.split_once(": ") {
        Some((_, message)) if file_of(line).is_some_and(|file| OWN_SCRIPTS.contains(&file)) => {
            message
        }
        _ => line,
    }
}

/// The failure of a typed call that ran `commands`, and that a message shows as `line`.
pub(super) fn classify<'a>(
    reply: &Reply,
    commands: impl Iterator<Item = &'a Command> + Clone,
    line: String,
) -> Failure {
    let message = message(
        reply,
        commands.clone().any(|command| command.is("source-file")),
    );
    let target = commands
        .clone()
        .find_map(Command::target)
        .map(OsStr::to_string_lossy);
    let target = target.as_deref();
    let command = FailedCommand { line, index: None };
    let typed =
        |line: &str| about_an_object(line, target, None).or_else(|| for_typed_calls(line, target));
    if let Some(error) = own_lines(&message, commands.clone()).find_map(typed) {
        return error.into();
    }
    let message = without_hooks(message, commands);
    let says = |words| message.lines().any(|line| line == words);
    if says(READ_ONLY) {
        let message = format!(
            "{READ_ONLY}: with read-only access, tmux allows only attaching and listing clients"
        );
        return Failure::Blocked(Obstacle::ReadOnly, Error::Tmux { command, message });
    }
    let obstacle = if says(NO_SESSION) {
        Some(Obstacle::NoSession)
    } else if NO_COUNT.into_iter().any(says) {
        Some(Obstacle::InputBlocked)
    } else {
        says(NO_CLIENT).then_some(Obstacle::NoClient)
    };
    Failure::new(obstacle, about_the_command(message, command))
}

/// `message` without the lines that surely come from the user's hooks.
fn without_hooks<'c>(
    message: String,
    commands: impl Iterator<Item = &'c Command> + Clone,
) -> String {
    if commands.clone().any(|command| command.has(RunsOthers)) {
        return message;
    }
    let own: Vec<_> = own_lines(&message, commands).collect();
    if own.is_empty() {
        message
    } else {
        own.join("\n")
    }
}

/// The lines of `message` that may be about `commands`.
///
/// A lone line is theirs. Among several, some may come from the user's hooks, so a complaint about
/// an object counts only if one of the commands names that object.
fn own_lines<'m, 'c>(
    message: &'m str,
    commands: impl Iterator<Item = &'c Command> + Clone,
) -> impl Iterator<Item = &'m str> {
    let is_alone =
        !message.contains('\n') || commands.clone().any(|command| command.has(RunsOthers));
    message
        .lines()
        .take(if is_alone { 1 } else { usize::MAX })
        .filter(move |line| {
            let named = look_up(&MISSING, line).or_else(|| look_up(&TAKEN, line));
            let is_ours = |(_, name): (Kind, &str)| {
                let name = name.trim_end_matches(" in use");
                commands
                    .clone()
                    .flat_map(|command| &command.words)
                    .any(|word| word.contains_str(name))
            };
            is_alone || named.is_none_or(is_ours)
        })
}

/// The error for one of the caller's own commands, which always names it.
pub(super) fn classify_raw(message: String, failed: &Command, index: Option<usize>) -> Error {
    let command = failed_command(failed, index);
    let target = failed.target().map(OsStr::to_string_lossy);
    let typed = own_lines(&message, [failed].into_iter())
        .find_map(|line| about_an_object(line, target.as_deref(), Some(&command)));
    typed.unwrap_or_else(|| about_the_command(message, command))
}

/// The error for one of the caller's own commands that ran, and whose hook then failed.
pub(super) fn of_a_hook(message: &str, ran: FailedCommand) -> Error {
    let message = shortened(format!("it ran, and then a hook failed: {message}"));
    Error::Tmux {
        command: ran,
        message,
    }
}

/// The error for commands, shown as `line`, that reached their end beside some failure.
pub(super) fn after_running(message: String, line: String) -> Error {
    Error::Tmux {
        command: FailedCommand { line, index: None },
        message: shortened(message),
    }
}

pub(super) fn failed_command(command: &Command, index: Option<usize>) -> FailedCommand {
    FailedCommand {
        line: shortened(command.to_string()),
        index,
    }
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
        Error::Tmux {
            command,
            message: shortened(message),
        }
    }
}

/// The error for an object that is missing, or is in the way.
fn about_an_object(
    line: &str,
    target: Option<&str>,
    command: Option<&FailedCommand>,
) -> Option<Error> {
    let command = command.cloned();
    if let Some((kind, target)) = look_up(&TAKEN, line) {
        let target = match kind {
            Kind::Winlink => target.trim_end_matches(" in use"),
            _ => target,
        };
        return Some(Error::AlreadyExists {
            kind,
            target: shortened(target.into()),
            command,
        });
    }
    let (kind, target) = match line {
        // With no session at all, tmux gives up before it reads the target.
        NO_SESSION => named_by(target?)?,
        _ => look_up(&MISSING, line)?,
    };
    Some(Error::NotFound {
        kind,
        target: shortened(target.into()),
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
