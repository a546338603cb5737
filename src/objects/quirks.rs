//! The ways round what kills or hangs a tmux daemon. `docs/limits.md` lists them for users.
//!
//! Each function gives a guard that refuses the fatal case, or commands that reach the same end
//! safely. The releases that each concerns are rows of [`Since`].

use std::ffi::OsStr;
use std::ops::Range;

use super::pane::{Pane, Size};
use super::program::in_bourne_shell;
use super::server::Server;
use super::session::{Session, SessionInfo};
use super::window::{Window, Winlink};
use crate::base::error::{Error, Kind, Result};
use crate::base::release::{DIES_OF_MANUAL_SIZE, Since};
use crate::base::text::Text;
use crate::command::format::{
    Format, any, any_pane, any_session, any_window, each_session, plain, variable,
};
use crate::command::{Command, Daemon, Failure, Guard, Obstacle, Remedy, escape, refuse_if};

/// On `releases` alone, refuses `fatal`, and names the release after them as the one needed.
fn refuse_on<'a>(
    daemon: &'a Daemon,
    releases: Range<Since>,
    target: &str,
    fatal: Format,
) -> Result<Option<Guard<'a>>> {
    let version = daemon.version()?;
    let fixed = releases.end;
    Ok(version
        .is_between(releases)
        .then(|| refuse_if(fatal, move || version.lacks(fixed)).on_existing(target)))
}

// Dead panes.

/// Holds for a pane that must get no paste and no pipe. Either kills 3.2a, and a paste kills 3.3a.
pub(crate) fn is_dead() -> Format {
    variable("pane_dead")
}

/// Refuses a pane that [`is_dead`].
pub(crate) fn refuse_dead(pane: &Pane) -> Guard<'_> {
    refuse_if(is_dead(), || pane.dead(Text::default())).on(pane.target())
}

// Making windows.

/// A target that leaves a guard with no pane. It then sees the global options, unless an attached
/// client lends it a session and a window.
pub(super) const NO_SUCH_PANE: &str = "%4294967295";

/// Runs `create`, which must put the guard that it is given before it makes a window. From 3.3 to
/// 3.6, making one kills the daemon while the global `window-size` is `manual`.
pub(super) fn unless_size_is_manual<T>(
    server: &Server,
    create: impl Fn(Option<Guard<'static>>) -> Result<T, Failure>,
) -> Result<T> {
    const OPTION: &str = "window-size";
    let would_crash = || {
        Error::invalid(
            OPTION,
            "this tmux would crash making a window while it is `manual` globally; \
             set it on each window instead",
        )
    };
    // A window's own value says nothing of the global one, which must then be read apart.
    let sees_a_window = variable("window_id").differs_from("");
    let may_be_manual = variable(OPTION).equals("manual").or(sees_a_window);
    let releases = DIES_OF_MANUAL_SIZE.map(|pattern| variable("version").matches(pattern));
    let guard = refuse_if(may_be_manual.and(any(&releases)), would_crash);
    let is_harmless = || {
        let global = server.window_options().get::<String>(OPTION);
        matches!(global, Ok(Some(size)) if size != "manual")
    };
    let created = match create(Some(guard.on(NO_SUCH_PANE).marked(Obstacle::ManualSize))) {
        Err(Failure::Blocked(Obstacle::ManualSize, _)) if is_harmless() => create(None),
        created => created,
    };
    created.map_err(Failure::into_error)
}

/// The name to give the window that `break-pane` makes. Exactly 3.7 dies without one.
pub(super) fn name_for_break(daemon: &Daemon) -> Result<Option<&'static str>> {
    Ok(daemon
        .is_between(Since::BREAK_BROKEN..Since::BREAK_FIXED)?
        .then_some("pane"))
}

// Ending windows.

/// Unzooms the windows that a kill `reaches`, on the releases that would use them after freeing
/// them.
pub(super) fn unzoom_before_kill(
    daemon: &Daemon,
    reaches: impl Fn(&Winlink) -> bool,
) -> Result<Vec<Remedy>> {
    let is_fatal = daemon.is_between(Since::ZOOMED_KILL_BROKEN..Since::ZOOMED_KILL_FIXED)?
        || daemon.is_between(Since::ZOOM_BROKEN..Since::ZOOM_FIXED)?;
    if !is_fatal {
        return Ok(Vec::new());
    }
    let list = Command::new("list-windows").arg("-a");
    let zoomed: Vec<Winlink> = daemon
        .call()
        .list_where(list, variable("window_zoomed_flag"))?;
    zoomed
        .iter()
        .filter(|link| reaches(link))
        .map(|link| Window::unzooming(&link.window.target()))
        .collect()
}

/// Kills each of `windows` that is still in `session`. `kill-window -a` reads freed memory in a
/// session group, and also ends a window that is linked twice.
pub(super) fn kill_one_by_one(session: &Session, windows: &[Window]) -> Result<Vec<Remedy>> {
    let kill_if_here = |window: &Window| {
        let found = variable("window_id").equals(window.id());
        Remedy::new(
            &format!("{session}:{window}"),
            found,
            window.command("kill-window"),
        )
    };
    windows.iter().map(kill_if_here).collect()
}

/// The commands that take the place of `respawn-window`, which leaves pointers to the panes that it
/// frees. Every release can die of those.
pub(super) struct RespawnWindow {
    pub kill_others: Command,
    /// The pane that stays, to be respawned.
    pub first: Pane,
    /// That pane as a target, which is missing if the pane has left the window.
    pub target: String,
}

impl RespawnWindow {
    pub fn of(window: &Window) -> Result<Self> {
        let Some(row) = window.panes()?.into_iter().next() else {
            return Err(Error::not_found(Kind::Window, window));
        };
        let target = format!("{window}.{}", row.pane);
        Ok(Self {
            kill_others: Command::new("kill-pane").args(["-a", "-t", &target]),
            first: row.pane,
            target,
        })
    }
}

// Resizing.

/// Ends any zoom in the window of `pane`, on the releases that die of resizing a pane that it
/// hides. Every release ends the zoom as it resizes.
pub(super) fn unzoom_before_resize(pane: &Pane) -> Result<Option<Remedy>> {
    pane.daemon
        .is_between(Since::ZOOM_BROKEN..Since::ZOOM_FIXED)?
        .then(|| Window::unzooming(&pane.target()))
        .transpose()
}

// Session groups.

/// The sessions to renumber when `session` is: all of its group. tmux would leave the others with
/// the old indexes, and can later die of that.
pub(super) fn renumbered_with(session: &Session) -> Result<Vec<Session>> {
    let call = session.call().require(&session.target());
    let sessions: Vec<SessionInfo> = call.list(Command::new("list-sessions"))?;
    let ours = sessions.iter().find(|row| row.session == *session);
    let group = ours.and_then(|row| row.group.as_ref());
    let shares = |row: &&SessionInfo| {
        row.session == *session || (group.is_some() && row.group.as_ref() == group)
    };
    Ok(sessions
        .iter()
        .filter(shares)
        .map(|row| row.session.clone())
        .collect())
}

/// Refuses to put the window of `source` into `destination` if tmux finds `source` in another
/// session of that one's group, and `moves_window` holds for it. tmux refuses that too, but only
/// after renumbering one of the two, which it later dies of.
pub(super) fn refuse_within_group(
    source: &str,
    moves_window: Format,
    destination: &Session,
) -> Guard<'static> {
    let session = || variable("session_id");
    let group = || variable("session_group");
    let destinations_group = each_session(session().equals(destination.id()).choose(group(), ""));
    let is_sibling = session()
        .differs_from(destination.id())
        .and(group().equals(destinations_group));
    let fatal = variable("session_grouped").choose(moves_window.and(is_sibling), 0);
    let error = || {
        Error::invalid(
            "session",
            "it is grouped with the window's session, and so shares all its windows already",
        )
    };
    refuse_if(fatal, error).on(source)
}

/// What is about to leave its place.
#[derive(Clone, Copy)]
pub(super) enum Leaving<'a> {
    Pane(&'a Pane),
    Window(&'a Window),
    Link(&'a Winlink),
    /// These windows of the session, from every session that has them.
    Windows(&'a Session, &'a [Window]),
}

/// Refuses to leave a group of sessions with no window. From 3.8, as tmux ends the first of them,
/// it reads the current window of the others, which it has freed.
pub(super) fn refuse_emptying_a_group(leaving: Leaving<'_>) -> Result<Option<Guard<'_>>> {
    let (daemon, target, window_goes) = match leaving {
        Leaving::Pane(pane) => {
            let is_alone = variable("window_panes").equals(1);
            let is_it = variable("pane_id").equals(pane.id());
            (&pane.daemon, pane.target(), is_alone.and(is_it))
        }
        Leaving::Window(window) => {
            let is_it = variable("window_id").equals(window.id());
            (&window.daemon, window.target(), is_it)
        }
        Leaving::Windows(session, windows) => {
            let is_it = |window: &Window| variable("window_id").equals(window.id());
            let each: Vec<_> = windows.iter().map(is_it).collect();
            (&session.daemon, session.target(), any(&each))
        }
        Leaving::Link(link) => {
            let in_session = variable("session_id").equals(link.session.id());
            let at_index = variable("window_index").equals(link.index);
            (
                &link.session.daemon,
                link.to_string(),
                in_session.and(at_index),
            )
        }
    };
    let none_stays = any_window(window_goes.negated()).equals("");
    let has_company = variable("session_group_size").greater_than(1);
    let is_emptied = variable("session_grouped").choose(has_company.and(none_stays), 0);
    refuse_on(
        daemon,
        Since::EMPTY_GROUPS_BROKEN..Since::EMPTYING_GROUPS,
        &target,
        any_session(is_emptied),
    )
}

// Modes.

/// Closes the tree in a pane that is about to be joined. From 3.6, a tree that is resized while the
/// moving pane's window is empty kills the daemon.
pub(super) fn close_tree_before_join(pane: &Pane) -> Result<Remedy> {
    let shows_tree = variable("pane_mode").equals("tree-mode");
    Remedy::new(
        &pane.target(),
        shows_tree,
        pane.command("copy-mode").arg("-q"),
    )
}

/// Refuses to widen a split window while one of its panes is in a mode. 3.7 loops for ever as it
/// draws the mode past the old width.
pub(super) fn refuse_widening_a_mode(window: &Window, width: u32) -> Result<Option<Guard<'_>>> {
    let is_split = variable("window_panes").greater_than(1);
    let widens = plain(width).greater_than(variable("window_width"));
    let fatal = is_split.and(widens).and(any_pane(variable("pane_in_mode")));
    refuse_on(
        &window.daemon,
        Since::FLOATING_PANES..Since::WIDENING_MODES,
        &window.target(),
        fatal,
    )
}

// Floating panes.

/// Refuses to move the panes of the window of `target` if one of them floats. 3.7 counts it among
/// the tiled ones, and later hangs or dies of that.
pub(super) fn refuse_rearranging_floats<'a>(
    daemon: &'a Daemon,
    target: &str,
) -> Result<Option<Guard<'a>>> {
    let fatal = any_pane(variable("pane_floating_flag"));
    refuse_on(
        daemon,
        Since::FLOATING_PANES..Since::REARRANGING_FLOATS,
        target,
        fatal,
    )
}

/// Refuses to split `pane`, or join another to it, if a pane of its window floats.
pub(super) fn refuse_splitting_floats(pane: &Pane) -> Result<Option<Guard<'_>>> {
    refuse_on(
        &pane.daemon,
        Since::SPLITTING_FLOATS_BROKEN..Since::SPLITTING_FLOATS,
        &pane.target(),
        any_pane(variable("pane_floating_flag")),
    )
}

/// Refuses a floating pane whose `side`, `width` or `height`, is a share of the window that rounds
/// down to no cells. 3.7 dies of that.
pub(super) fn refuse_empty_float(
    target: &str,
    side: &'static str,
    size: Size,
) -> Option<Guard<'static>> {
    let Size::Percent(share) = size else {
        return None;
    };
    let empty = variable(&format!("window_{side}"))
        .times(share)
        .less_than(100);
    let error = move || {
        let reason = format!("{share}% of the window's {side} is less than one cell");
        Error::invalid("size", reason)
    };
    Some(refuse_if(empty, error).on(target))
}

/// Ends any zoom in the window of `target`. 3.7 dies of a floating pane over one.
pub(super) fn unzoom_before_float(target: &str) -> Result<Remedy> {
    Window::unzooming(target)
}

// Shell commands.
//
// One can outlast its client, after a timeout or a cancel. Every release dies of printing to a
// client that has gone, so tmux must have nothing to say when such a command ends.

/// Has the daemon run `script` with `/bin/sh`, and wait for it. `run-shell` would report its output
/// and how it ended.
pub(crate) fn run_unreported(script: &str) -> Command {
    // tmux never frees a branch that it has taken.
    if_shell(format!("{script}; false").as_ref()).arg("")
}

/// An `if-shell` that still lacks its branches.
pub(super) fn if_shell(condition: &OsStr) -> Command {
    Command::new("if-shell").operand(escape::literal(in_bourne_shell(condition)))
}

/// A branch of [`if_shell`] that always parses. `command` is parsed only in its turn, which never
/// comes for a client that has gone.
pub(super) fn branch(command: Command) -> Command {
    let in_its_turn = Command::new("if-shell").args(["-F", "1"]);
    in_its_turn.nested(command).unaliased()
}

// Control clients.

/// Whether a control client may attach. With one attached, a daemon before 3.8 dies when a session
/// changes its current window and is destroyed in the same instant.
pub(crate) fn control_client_is_safe(daemon: &Daemon) -> Result<bool> {
    daemon.has(Since::CONTROL_SAFE)
}

/// Refuses a control client where it is not safe. A caller who takes that risk is refused only
/// where attaching or detaching can itself kill the daemon.
pub(crate) fn require_control_client(daemon: &Daemon, takes_the_risk: bool) -> Result<()> {
    daemon.require(if takes_the_risk {
        Since::CONTROL_USABLE
    } else {
        Since::CONTROL_SAFE
    })
}
