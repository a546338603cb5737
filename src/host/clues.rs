//! What this process can tell, without asking tmux, of what started it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::caller::{BAD_PANE, BAD_TMUX, Inside, NO_PANE, NO_TMUX, same_socket};
use super::{Entry, Host};
use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId};
use crate::base::text::{Text, digits};

/// No chain of parents is followed further than this.
const GENERATIONS: usize = 100;

/// What the caller's environment says.
#[derive(Debug, Clone)]
pub(crate) struct Clues {
    pub socket: PathBuf,
    pub daemon: u32,
    /// The session in `$TMUX`. In a pane, that goes stale when the window moves.
    pub session: Option<SessionId>,
    /// The pane in `$TMUX_PANE`. A job inherits that from a server which was started in a pane.
    pub pane: Option<PaneId>,
    pub told: Option<Told>,
}

/// What tmux told the caller as it started it. A part is missing if tmux could only have guessed
/// it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Told {
    pub session: Option<SessionId>,
    pub pane: Option<PaneId>,
    /// The client's pid, or its name.
    pub client: Option<Text>,
}

impl Told {
    /// Its value is `daemon:session:pane:client`. Bindings and files hold the format that makes it,
    /// so later releases must go on reading this form.
    pub const VARIABLE: &str = "TMUXKIT_CALLER";

    /// `None` unless `daemon` wrote it. A server that a tool starts inherits the tool's value.
    fn parse(value: &[u8], daemon: u32) -> Option<Self> {
        let [pid, session, pane, client] = Vec::from_iter(value.splitn_str(4, ":"))[..] else {
            return None;
        };
        (digits(pid) == Some(daemon)).then(|| Self {
            session: SessionId::from_bytes(session),
            pane: PaneId::from_bytes(pane),
            client: (!client.is_empty()).then(|| client.into()),
        })
    }
}

impl Clues {
    /// The pane that tmux told of. Unlike the one in `$TMUX_PANE`, it needs no proof.
    pub fn told_pane(&self) -> Option<PaneId> {
        self.told.as_ref()?.pane
    }
}

fn malformed(reason: &'static str) -> Error {
    Error::MalformedEnv { reason }
}

impl Host {
    fn caller_value(&self, name: &str) -> Option<OsString> {
        self.caller_variable(name).filter(|value| !value.is_empty())
    }

    fn caller_inside(&self) -> Result<Inside> {
        let tmux = self.caller_value("TMUX").ok_or(Error::NotInsideTmux)?;
        Inside::parse(&tmux).ok_or(malformed(BAD_TMUX))
    }

    fn caller_clues(&self) -> Result<Clues> {
        let inside = self.caller_inside()?;
        let read = |pane: OsString| PaneId::from_bytes(pane.as_bytes()).ok_or(malformed(BAD_PANE));
        let told = self.caller_value(Told::VARIABLE);
        Ok(Clues {
            pane: self.caller_value("TMUX_PANE").map(read).transpose()?,
            told: told.and_then(|told| Told::parse(told.as_bytes(), inside.pid)),
            socket: inside.socket,
            daemon: inside.pid,
            session: inside.session,
        })
    }

    /// The socket on this host that the caller's `$TMUX` names.
    pub fn caller_socket(&self) -> Result<PathBuf> {
        Ok(self.caller_inside()?.socket)
    }

    /// The caller's clues, and the pane on this host that they name.
    pub fn caller_place(&self) -> Result<(Clues, PaneId)> {
        let clues = match self.caller_clues() {
            Err(Error::NotInsideTmux) if self.caller_value("TMUX_PANE").is_some() => {
                Err(malformed(NO_TMUX))
            }
            clues => clues,
        }?;
        let pane = clues.told_pane().or(clues.pane).ok_or(malformed(NO_PANE))?;
        Ok((clues, pane))
    }

    /// The caller's clues, if they are surely about the server at `socket`.
    pub fn caller_clues_on(&self, socket: &Path) -> Result<Clues> {
        match same_socket(&self.caller_socket()?, socket) {
            Some(true) => self.caller_clues(),
            _ => Err(Error::NotInsideTmux),
        }
    }

    /// The pane that the caller's clues name, if that is surely on the server at `socket`.
    pub fn caller_pane_on(&self, socket: &Path) -> Option<PaneId> {
        let clues = self.caller_clues_on(socket).ok()?;
        clues.told_pane().or(clues.pane)
    }

    /// Whether the caller runs inside this daemon, in a pane or not.
    pub fn caller_is_inside(&self, socket: &Path, pid: u32) -> bool {
        self.caller_inside().is_ok_and(|inside| {
            inside.pid == pid && same_socket(&inside.socket, socket) == Some(true)
        })
    }

    /// The processes that may be the first of the caller's pane. This starts none to find out.
    ///
    /// That one leads the session of all that stay on its terminal, and is above those that leave.
    pub fn caller_lineage(&self, daemon: u32) -> Vec<u32> {
        let Some(caller) = self.caller_pid() else {
            return Vec::new();
        };
        let above = match self.procfs() {
            Some(_) => self.caller_root(daemon).map(|root| root.id.pid),
            None => self.session_of(parent_id()),
        };
        self.session_of(caller).into_iter().chain(above).collect()
    }

    /// The process that `daemon` started, and from which the caller is known to descend.
    pub fn caller_root(&self, daemon: u32) -> Option<Entry> {
        let parent = |child: &Entry| (child.parent > 1).then(|| self.entry(child.parent))?;
        let mut process = self.entry(self.caller_pid()?)?;
        for _ in 0..GENERATIONS {
            if process.parent == daemon {
                return Some(process);
            }
            process = parent(&process)?;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_told_is_read_only_for_its_own_daemon() {
        let all = Told {
            session: Some(SessionId(2)),
            pane: Some(PaneId(5)),
            client: Some("/dev/a:b".into()),
        };
        let nothing = Told {
            session: None,
            pane: None,
            client: None,
        };
        for (value, told) in [
            ("70:$2:%5:/dev/a:b", Some(all)),
            ("70:::", Some(nothing)),
            ("71:$2:%5:80", None),
            ("70:$2:%5", None),
            ("", None),
        ] {
            assert_eq!(Told::parse(value.as_bytes(), 70), told, "{value}");
        }
    }
}
