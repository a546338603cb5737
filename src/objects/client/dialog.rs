//! What menus, prompts and popups share: asking the person at a client, and getting the answer.
//!
//! A dialog's own command only sets a hidden variable, which is then read and removed. So what the
//! person types is never run.
//!
//! tmux runs a menu's command after whatever else the client is waiting for, and that may be this
//! very process, as the job of a key. So those variables are set while the command is parsed.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use super::Client;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::format::{any_pane, any_session, any_window};
use crate::command::{Call, Claim, Command, Operate, escape, refuse_if};
use crate::host::Entry;
use crate::objects::expand::take_variables;

/// Escapes text that tmux expands as a format and then draws.
pub(super) fn label(text: &OsStr) -> OsString {
    escape::literal(escape::drawn(text))
}

impl Client {
    /// Starts a call that shows a dialog. It is refused if this process runs in a popup that may be
    /// on this client: a menu would close that popup, and a prompt would get none of the keys.
    pub(super) fn dialog_call(&self) -> Result<Call<'_>> {
        let (call, host) = (self.call()?, self.daemon.host());
        let Ok(clues) = host.caller_clues_on(self.daemon.socket()) else {
            return Ok(call);
        };
        let own = clues.told.and_then(|told| told.client);
        if own.is_some_and(|own| !self.is_called(&own)) {
            return Ok(call);
        }
        // What the daemon starts on a terminal of its own is in a pane or in a popup.
        let has_terminal =
            |root: &Entry| root.session == Some(root.id.pid) && root.terminal.is_some();
        let Some(root) = host.caller_root(self.daemon.pid()).filter(has_terminal) else {
            return Ok(call);
        };
        let is_a_pane = any_session(any_window(any_pane(Claim::is_above(&[root.id.pid]))));
        let in_a_popup = || {
            let reason = "this process runs in a popup, and a client shows one dialog at a time; \
                          ask on the popup's own terminal, \
                          or start the tool with `Command::program` or `run-shell -b`";
            Error::invalid("client", reason)
        };
        Ok(call.guard(refuse_if(is_a_pane.choose(0, 1), in_a_popup)))
    }

    /// Builds the command that closes the client's popup or menu.
    pub(super) fn close_command(&self) -> Command {
        self.command("display-popup", "-c").arg("-C")
    }

    /// Removes the variables of a dialog that has failed, and returns the error to report.
    pub(super) fn given_up<const N: usize>(&self, error: Error, variables: [&str; N]) -> Error {
        if !error.is_unsent() {
            // The first error is the one to report.
            let _ = take_variables(self.daemon.tidying().call(), variables);
        }
        self.unanswered(error)
    }

    /// Reports an invocation that timed out as a wait for the person that timed out.
    pub(super) fn unanswered(&self, error: Error) -> Error {
        match error {
            Error::Timeout { after, .. } => self.no_answer(after),
            error => error,
        }
    }

    pub(super) fn no_answer(&self, after: Duration) -> Error {
        Error::waited(
            format!("an answer at client {self}"),
            after,
            Text::default(),
        )
    }
}

/// The answer that a variable holds, after a `=` that shows that there is one.
pub(super) fn answer_in(value: &[u8]) -> Option<Text> {
    value.strip_prefix(b"=").map(Text::from)
}

/// Builds a script that records `answer` in `variable` as soon as it is parsed, unless the variable
/// `open` has been removed. It is escaped, because tmux first expands it as a format.
pub(super) fn store_while_set(open: &str, variable: &str, answer: &str) -> OsString {
    escape::literal(format!(
        "%if #{{{open}}}\n%hidden {variable}=={answer}\n%endif\n"
    ))
}

pub(super) fn after_a_space(text: &OsStr) -> OsString {
    OsString::from_iter([OsStr::new(" "), text])
}
