//! Making sure that a program will start in its directory. tmux would quietly use another.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::command::Daemon;
use crate::objects::pane::Pane;
use crate::objects::program::Program;
use crate::objects::server::Server;
use crate::record::declare::row;

/// The pane option that holds the directory that a pane started in, where tmux does not tell it.
const NOTE: &str = "@tmuxkit_start_path";

row! {
    /// What tmux knows of the directory in which it would respawn a pane.
    Origin {
        started_in: Option<PathBuf> = "pane_start_path",
        noted: Option<PathBuf> = "@tmuxkit_start_path",
    }
}

/// Refuses a daemon that would start every program in a directory that has been removed.
pub(in crate::objects) fn require_usable(daemon: &Daemon) -> Result<()> {
    if daemon.host().has_lost_its_dir(daemon.pid()) && daemon.has(Since::NEEDS_OWN_DIR)? {
        return Err(Error::invalid(
            "directory",
            "the one that the daemon was started in has been removed, and this tmux then starts \
             every program there, whatever it is told; only a new daemon mends that",
        ));
    }
    Ok(())
}

/// As [`require_usable`], for the daemon of `server` if it has one.
pub(in crate::objects) fn require_usable_if_up(server: &Server) -> Result<()> {
    let host = server.tmux.host();
    // Elsewhere, finding the daemon takes a `ps`, and nothing shows where it is.
    if !host.is_linux() {
        return Ok(());
    }
    match host.listener(server.socket_path()) {
        Some(pid) if host.has_lost_its_dir(pid) => require_usable(&server.daemon()?),
        _ => Ok(()),
    }
}

/// Refuses to respawn `pane` where it last started, if that directory has gone.
pub(super) fn require_origin(pane: &Pane) -> Result<()> {
    let host = pane.daemon.host();
    let origin: Origin = pane.read()?;
    if let Some(dir) = origin.started_in.or(origin.noted) {
        return host.start_dir(&dir).map(drop);
    }
    // All that is left to go by is where its program is now.
    let running_in = pane.format("#{pane_current_path}")?;
    let running_in = Path::new(&running_in);
    if host.was_removed(running_in) {
        host.start_dir(running_in)?;
    }
    Ok(())
}

/// Notes the directory of `program` on its pane, for [`require_origin`] on a release that needs it.
/// A pane that is kept needs that most, because it outlives the program that shows where it is.
pub(super) fn note_origin(pane: &Pane, program: &Program) -> Result<()> {
    if pane.daemon.has(Since::START_PATH)? {
        return Ok(());
    }
    let Some(dir) = program.checked_dir(pane.daemon.host())? else {
        return Ok(());
    };
    match pane.options().set(NOTE, dir.as_os_str()) {
        // A quick program may have taken its pane with it.
        Err(error) if error.is_gone() => Ok(()),
        noted => noted,
    }
}
