//! Reading a pane's [`Ledger`] and changing it, with or without typing in the same invocation.
//!
//! tmux makes a change only if the value that the caller read is still there. A slow caller could
//! lose that race for ever, so one that joins the queue only adds to the end of the value.

use bstr::ByteSlice;

use super::clearing::CTRL_C;
use super::ledger::{Change, Entry, Ledger, REVISION_LENGTH};
use super::look::Look;
use super::marker::{Markers, name_in_last_marker};
use super::transcript::Transcript;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::format::{Format, length_of, plain, row_holding, variable};
use crate::command::{Call, Command, Failure, IfHooked, Obstacle, refuse_if, unique};
use crate::drive::input::Way;
use crate::host::{Runner, Terminal};
use crate::objects::pane::Pane;
use crate::record::declare::row;

/// The option. Rows read it too, by this name.
const OPTION: &str = "@tmuxkit-jobs";
const CTRL_U: &str = "\x15";

row! {
    Stored {
        ledger: Text = "@tmuxkit-jobs",
    }
}

impl Ledger {
    pub fn read(pane: &Pane) -> Result<Self> {
        Ok(Self::parse(&pane.read::<Stored>()?.ledger))
    }

    /// Changes the pane's ledger, which was this one when it was last read, and returns the new
    /// one. If another caller has got in between, `change` is made to what that one left.
    pub fn update(mut self, pane: &Pane, change: &Change) -> Result<Self> {
        loop {
            let next = self.after(change);
            if next.entries == self.entries {
                return Ok(self);
            }
            let call = unless(self.is_replaced(), pane.call(), pane);
            if went_through(next.store(call, pane).try_run())? {
                return Ok(next);
            }
            self = Self::read(pane)?;
        }
    }

    /// Adds `entry` to the pane's ledger, whatever that is by now.
    pub fn join(pane: &Pane, entry: &Entry) -> Result<()> {
        let add = pane.command("set-option").args(["-pa", OPTION]);
        pane.daemon.run(add.arg(format!(";{entry}")))
    }

    /// Glances at the job `id` and takes its entry away, in one invocation. `None` if the screen
    /// lacks one of its markers, or this is no longer the pane's ledger.
    pub fn glance_and_remove(
        &self,
        pane: &Pane,
        id: u64,
        runner: Option<&dyn Runner>,
    ) -> Result<Option<Transcript>> {
        // Both markers hold the name. A text that is not found is in row 0.
        let name = Markers { id }.name();
        let lacks_a_marker = row_holding(&name).at_least(row_holding(&format!("/{name}")));
        // A caller that has given up on a stalled daemon must still find its job there.
        let call = pane
            .call()
            .run_by(runner)
            .if_hooked(IfHooked::Fail)
            .support(wait_for_stdin());
        let call = unless(self.is_replaced().or(lacks_a_marker), call, pane);
        // A hook of the capture may have waited.
        let call = unless(self.is_replaced(), Transcript::glance_in(call, pane), pane);
        let rows = unless_overtaken(self.after(&Change::Remove(id)).store(call, pane).try_rows())?;
        rows.map(|rows| Transcript::of(id, &rows)).transpose()
    }

    /// Presses Ctrl-C. False if this is no longer the pane's ledger, and nothing was done.
    pub fn press_ctrl_c(&self, pane: &Pane) -> Result<bool> {
        let guard = |call| unless(self.is_replaced(), call, pane);
        went_through(pane.write_after(CTRL_C.as_bytes(), Way::Typed, guard))
    }

    /// Holds if the pane's ledger is no longer this one.
    fn is_replaced(&self) -> Format {
        let starts = |revision: &str| variable(OPTION).matches(plain(format_args!("{revision};*")));
        let is_revised = match &self.revision {
            Some(revision) => starts(revision).negated(),
            None => starts(&"?".repeat(REVISION_LENGTH)),
        };
        is_revised.or(length_of(OPTION).differs_from(plain(self.length)))
    }

    /// Adds to `call` what makes this the pane's ledger.
    fn store<'a>(&self, call: Call<'a>, pane: &Pane) -> Call<'a> {
        let set = pane.command("set-option");
        call.support(match self.revision {
            Some(_) => set.args(["-p", OPTION, &self.to_string()]),
            None => set.args(["-pu", OPTION]),
        })
    }
}

impl Look {
    /// Holds if the cursor has moved, or the last marker above it. A line editor can scroll its
    /// buffer so that the cursor ends where it was.
    fn is_outdated(&self) -> Format {
        let view = &self.facts.view;
        let Some(name) = view
            .rows_above_cursor()
            .last()
            .and_then(name_in_last_marker)
        else {
            return view.is_outdated();
        };
        let above = view
            .rows_above_cursor()
            .take_while(|row| !row.contains_str(name));
        let has_moved = row_holding(name).differs_from(plain(above.count() + 1));
        view.is_outdated().or(has_moved)
    }

    /// Types `keys` and makes `change`. False if the cursor or the ledger has changed since the
    /// look, and nothing was done.
    pub fn type_at(&self, pane: &Pane, keys: &str, change: &Change) -> Result<bool> {
        let typed = self.type_with(pane, keys, change, |call| call.try_run())?;
        Ok(typed.is_some())
    }

    /// As [`type_at`](Self::type_at), and then glances at the job `id` in the same invocation, once
    /// `runner` has ended the client's stdin. The glance may hold what the user's hooks print.
    pub fn type_and_glance(
        &self,
        pane: &Pane,
        keys: &str,
        change: &Change,
        (id, runner): (u64, &dyn Runner),
    ) -> Result<Option<Result<Transcript>>> {
        let rows = self.type_with(pane, keys, change, |call| {
            let call = call
                .run_by(runner)
                .if_hooked(IfHooked::Ignore)
                .support(wait_for_stdin());
            Transcript::glance_in(call, pane).try_rows()
        })?;
        Ok(rows.map(|rows| Transcript::of(id, &rows)))
    }

    fn type_with<T>(
        &self,
        pane: &Pane,
        keys: &str,
        change: &Change,
        send: impl FnOnce(Call) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        let has_changed = self.ledger.is_replaced().or(self.is_outdated());
        // Only a command that is typed whole has more than one line. It may hold a secret.
        let way = match keys.contains('\n') {
            true => Way::Unlogged,
            false => Way::Reserved,
        };
        let keys = for_terminal(keys, self.facts.front.terminal);
        let next = self.ledger.after(change);
        let store = |call| next.store(unless(has_changed, call, pane), pane);
        unless_overtaken(pane.write_between(keys.as_bytes(), way, store, send))
    }
}

/// What types `keys` at a terminal that collects lines itself, and has no line editor to do it.
fn for_terminal(keys: &str, terminal: Option<Terminal>) -> String {
    let Some(terminal) = terminal.filter(|it| it.canonical) else {
        return keys.into();
    };
    // What was typed during a job can be in its line, though the prompt is bare.
    let erase = if terminal.erases_on_ctrl_u {
        CTRL_U
    } else {
        ""
    };
    let enter = if terminal.maps_return { "\r" } else { "\n" };
    format!("{erase}{}", keys.replace('\r', enter))
}

/// The command that waits for the end of its client's stdin, and for ever if that client has gone.
/// With no input it makes no buffer. A second one in an invocation can hang.
fn wait_for_stdin() -> Command {
    Command::new("load-buffer").args(["-b", &unique(), "-"])
}

/// Has `call` stop if `pane` `has_changed`.
fn unless<'a>(has_changed: Format, call: Call<'a>, pane: &'a Pane) -> Call<'a> {
    let guard = refuse_if(has_changed, || pane.busy("another caller is using it"));
    call.guard(guard.on_existing(pane.target()).marked(Obstacle::Overtaken))
}

fn went_through(sent: Result<(), Failure>) -> Result<bool> {
    Ok(unless_overtaken(sent)?.is_some())
}

fn unless_overtaken<T>(sent: Result<T, Failure>) -> Result<Option<T>> {
    match sent {
        Ok(answer) => Ok(Some(answer)),
        Err(Failure::Blocked(Obstacle::Overtaken, _)) => Ok(None),
        Err(failure) => Err(failure.into_error()),
    }
}
