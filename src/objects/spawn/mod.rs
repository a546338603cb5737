//! Making a pane and starting its program. Sessions, windows, splits and floats all do it this way.

pub(super) mod dir;
pub(crate) mod drain;
pub(crate) mod held;

use std::ffi::OsString;

use bstr::ByteSlice;

use super::name::Name;
use super::pane::Pane;
use super::program::{Launch, Program};
use super::session::Session;
use super::window::{Window, Winlink};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::{Call, Command, Failure, Fields, Operate, Row};
use crate::objects::tag::{Tag, Tagged};

/// What a pane runs until its real program may start.
const IDLE: [&str; 3] = ["/bin/sh", "-c", "while read -r _; do :; done"];

/// The handles of a new window and of everything that came with it.
///
/// [`Server::new_session`](crate::Server::new_session) and [`Session::new_window`] return one.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// let work = server.new_session("work")?;
/// assert_eq!(work.pane.window()?, work.window);
/// assert_eq!(work.session.active_link()?, work.link);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Created {
    /// The session that the window is in.
    pub session: Session,
    /// The window.
    pub window: Window,
    /// The window's pane.
    pub pane: Pane,
    /// The window's place in the session.
    pub link: Winlink,
}

impl Created {
    /// Makes sure that the new window, which was created with `name`, reads as that.
    pub(super) fn named(self, name: Option<Name<'_>>) -> Result<Self> {
        // Renaming escapes a name on every release.
        if let Some(name) = name.filter(|name| name.looks_escaped()) {
            or_remove(&self.pane, self.window.rename(name.as_str()))?;
        }
        Ok(self)
    }
}

impl Row for Created {
    const TAG: &'static str = "<Created>";

    fn columns(template: &mut String) {
        Winlink::columns(template);
        Pane::columns(template);
    }

    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        let link = Winlink::read(fields)?;
        Ok(Self {
            session: link.session.clone(),
            window: link.window.clone(),
            pane: Row::read(fields)?,
            link,
        })
    }
}

/// Makes a pane with `command`, which is `new-session`, `new-window` or a split, and starts
/// `program` in it.
pub(super) fn create<'a>(
    call: Call<'a>,
    command: Command,
    program: &'a Program,
) -> Result<Created, Failure> {
    // A pane's options cannot be set before it exists, and by then its program may have ended.
    if program.is_supervised() || (program.keep_on_exit && program.run.is_some()) {
        return create_in_steps(call, command, program, |_| Ok(()));
    }
    let created: Created = program
        .start(call, printing(command))?
        .try_rows()?
        .first()?;
    if program.keep_on_exit {
        let pane = &created.pane;
        or_remove(pane, keep_on_exit(pane.call(), &pane.target()).run())?;
        or_remove(pane, dir::note_origin(pane, program))?;
    }
    Ok(created)
}

/// As [`create`], but the pane starts idle, `prepare` has its turn, and then the program follows.
pub(super) fn create_in_steps<'a>(
    call: Call<'a>,
    command: Command,
    program: &'a Program,
    prepare: impl FnOnce(&Created) -> Result<()>,
) -> Result<Created, Failure> {
    // A program that could not be sent is refused before any pane is made for it.
    program
        .start(call.tmux().call(), command.clone())?
        .check()?;
    program.tags.iter().try_for_each(|(_, tag)| tag.check())?;
    if program.drain_on_exit {
        call.host().require_tool("sleep")?;
    }

    // With no program of its own the pane must start with tmux's default, for respawning to repeat.
    let mut idle = program.clone();
    if idle.run.is_some() || idle.is_supervised() {
        idle.run = Some(Launch::Argv(IDLE.map(Into::into).into()));
    }
    // The client keeps its own `PATH` here, because a new daemon would inherit it.
    let created: Created = idle
        .start(call, printing(command))?
        .path(None)
        .try_rows()?
        .first()?;

    let pane = &created.pane;
    or_remove(pane, prepare(&created))?;
    or_remove(pane, follow(&created, program))?;
    if program.keep_on_exit {
        or_remove(pane, dir::note_origin(pane, program))?;
    }
    Ok(created)
}

/// Gives the idle pane of `new` its log and its tags, and then starts or holds `program`.
fn follow(new: &Created, program: &Program) -> Result<()> {
    let pane = &new.pane;
    let mut program = program.clone();
    if program.run.is_none() && program.is_supervised() {
        program.run = Some(default_launch(&new.session)?);
    }
    if program.drain_on_exit {
        program.run = program.run.map(drain::wrap);
    }
    if program.logged {
        pane.start_log()?;
    }
    let mut call = tagging(new, &program)?;
    if !program.held {
        return replace(call, &pane.target(), &program);
    }
    if program.keep_on_exit {
        call = keep_on_exit(call, &pane.target());
    }
    held::hold(call, pane, &program)?.run()
}

/// A call that sets the tags of `program` on `new`.
pub(super) fn tagging<'a>(new: &'a Created, program: &Program) -> Result<Call<'a>> {
    let commands = program.tags.iter().map(|(on, tag)| tag.command(*on, new));
    let commands: Vec<_> = commands.collect::<Result<_>>()?;
    Ok(new.pane.call().then_all(commands))
}

/// How a login shell is started in a pane that has had another program.
const LOGIN_SHELL: [&str; 3] = ["/bin/sh", "-c", "exec \"$SHELL\" -l"];

/// A pane's start command without the shells that this crate adds. `None` for a login shell.
pub(crate) fn as_asked(start_command: &[u8]) -> Option<&[u8]> {
    let program = drain::wrapped_in(start_command).unwrap_or(start_command);
    let [shell, flag, line] = LOGIN_SHELL;
    let login = format!("{shell} {flag} \"{line}\"");
    (program.replace("\\", "") != login.as_bytes()).then_some(program)
}

/// What tmux starts in a pane of `session` if it is given no program.
fn default_launch(session: &Session) -> Result<Launch> {
    let command: Option<Text> = session.options().get("default-command")?;
    Ok(match command.filter(|command| !command.is_empty()) {
        Some(command) => Launch::Shell(OsString::from(&command)),
        None => Launch::Argv(LOGIN_SHELL.map(Into::into).into()),
    })
}

/// Replaces what runs in `pane`, which `target` names, with `program`.
pub(super) fn respawn<'a>(
    call: Call<'a>,
    pane: &Pane,
    target: &str,
    program: &'a Program,
) -> Result<()> {
    dir::require_usable(&pane.daemon)?;
    if program.dir.is_none() {
        dir::require_origin(pane)?;
    }
    replace(call, target, program)?;
    dir::note_origin(pane, program)
}

/// As [`respawn`], once the pane's directory is known to be sound.
fn replace<'a>(mut call: Call<'a>, target: &str, program: &'a Program) -> Result<()> {
    if program.keep_on_exit {
        call = keep_on_exit(call, target);
    }
    let respawn = Command::new("respawn-pane").args(["-t", target, "-k"]);
    program.start(call, respawn)?.rows().map(drop)
}

/// Has a command that makes a window print what it made.
pub(super) fn printing(command: Command) -> Command {
    command.arg("-P").printing::<Created>()
}

/// Takes a half-made pane away again if a later step has failed.
fn or_remove(pane: &Pane, step: Result<()>) -> Result<()> {
    if step.is_err() {
        // The step's error is the one to report.
        let _ = pane.tidying().kill();
    }
    step
}

fn keep_on_exit<'a>(call: Call<'a>, pane: &str) -> Call<'a> {
    let set = || Command::new("set-option").args(["-p", "-t", pane]);
    // From 3.3 tmux can be told not to scroll the last output up to write "Pane is dead".
    call.support(set().args(["remain-on-exit", "on"]))
        .support(set().args(["-q", "remain-on-exit-format", ""]))
}

impl Tag {
    /// The command that sets it on one part of `new`.
    fn command(&self, on: Tagged, new: &Created) -> Result<Command> {
        let set = match on {
            Tagged::Session => new.session.command("set-option"),
            Tagged::Window => new.window.command("set-option").arg("-w"),
            Tagged::Pane => new.pane.command("set-option").arg("-p"),
        };
        Ok(set.operand(self.option()?).arg(&self.value))
    }
}
