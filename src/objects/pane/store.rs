//! Finding a pane's [`Store`], and giving it one.
//!
//! A pane option names the store. It is set by the invocation that opens the pipe, so of two
//! callers that race, one opens the store and the other finds it.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::Pane;
use super::pipe::TAKEN;
use crate::base::error::{Error, Result};
use crate::base::fork::Owner;
use crate::base::pace::Pace;
use crate::command::format::{literal, variable};
use crate::command::{Call, Command, Failure, Obstacle, Operate, Rows, escape, refuse_if};
use crate::host::store::{Contents, Flow, Reader, Request, Store};
use crate::objects::quirks;
use crate::record::declare::row;

/// The option. Rows read it too, by this name.
const OPTION: &str = "@tmuxkit-store";

/// How long leaving may take, since dropping a watch waits for that.
const LEAVING: Duration = Duration::from_secs(2);

row! {
    #[derive(PartialEq)]
    PipeRow {
        piped: bool = "pane_pipe",
        store: Option<PathBuf> = "@tmuxkit-store",
    }
}

/// A reader that the store's keeper has counted. The store goes with the last, unless it is a log
/// or feeds a file.
pub(crate) struct Member {
    pane: Pane,
    pub reader: Reader,
    /// Whether the keeper can still be reached, and may have counted it.
    pub is_counted: bool,
    owner: Owner,
}

/// Adds commands to the invocation that opens a store, before it does.
pub(crate) type Opening<'f> = &'f dyn for<'a> Fn(&'a Pane, Call<'a>) -> Call<'a>;

const NOTHING: for<'a> fn(&'a Pane, Call<'a>) -> Call<'a> = |_, call| call;

impl Pane {
    /// The store that has the pane's pipe, and what that holds.
    pub(crate) fn store(&self) -> Result<Option<(Store, Contents)>> {
        self.store_in(&self.read()?)
    }

    fn store_in(&self, row: &PipeRow) -> Result<Option<(Store, Contents)>> {
        let named = row.store.as_deref();
        let Some(store) = named.and_then(|dir| Store::at(self.daemon.host(), dir)) else {
            return Ok(None);
        };
        let contents = store.contents()?;
        if contents.as_ref().is_some_and(|it| it.flow == Flow::Killed) {
            store.remove();
        }
        let contents = contents.filter(|it| row.piped && it.has_the_pipe);
        Ok(contents.map(|contents| (store, contents)))
    }

    /// Joins the pane's store, which is opened if the pane has no pipe.
    pub(crate) fn join_store(&self) -> Result<Member, Failure> {
        Ok(self.join_store_after(&NOTHING)?.0)
    }

    /// The same. If it opens the store, it also returns what `opening` has printed. The store then
    /// starts with the first byte that tmux reads after those commands.
    ///
    /// They are tried only once. A call with a capture is made twice if the user has a hook for
    /// that, and then finds its own pipe in the way.
    pub(crate) fn join_store_after(
        &self,
        opening: Opening,
    ) -> Result<(Member, Option<Rows>), Failure> {
        let mut pace = Pace::new(self.limits().step());
        let (mut opening, mut foreign) = (Some(opening), None);
        loop {
            let row: PipeRow = self.read()?;
            match self.store_in(&row)? {
                Some((store, contents)) => {
                    if let Some(member) = self.join_this_store(&store, contents)? {
                        return Ok((member, None));
                    }
                }
                None if !row.piped => match self.open_store(opening.unwrap_or(&NOTHING)) {
                    Err(Failure::Blocked(Obstacle::Piped, _)) => opening = None,
                    opened => return opened.map(|(it, rows)| (it, opening.and(Some(rows)))),
                },
                // A store lets go of the pipe before it goes, so a second look tells.
                None if foreign.as_ref() == Some(&row) => {
                    return Err(Failure::Blocked(Obstacle::Piped, self.busy(TAKEN)));
                }
                None => foreign = Some(row),
            }
            if !pace.pause() {
                let error = self.busy("its pipe is being opened and closed again and again");
                return Err(pace.deadline.unless_cancelled(error).into());
            }
        }
    }

    /// The store that is the pane's log, which is started if there is none.
    pub(crate) fn start_log(&self) -> Result<(Store, Contents)> {
        if let Some(log) = self.store()?.filter(|(_, contents)| contents.is_log()) {
            return Ok(log);
        }
        let is_dead = quirks::refuse_dead(self).on_existing(self.target());
        self.call().guard(is_dead).run()?;
        let member = self.join_store().map_err(Failure::into_error)?;
        member.require_sound()?;
        let store = member.reader.store();
        let Some(contents) = store.ask(Request::Log)?.filter(Contents::is_log) else {
            self.read::<PipeRow>()?;
            return Err(store.failure("keep", io::ErrorKind::Other, "no log could be made there"));
        };
        Ok((store.clone(), contents))
    }

    /// `None` if the store has gone meanwhile.
    pub(crate) fn join_this_store(
        &self,
        store: &Store,
        contents: Contents,
    ) -> Result<Option<Member>> {
        let Some(mut member) = self.member_of(store, contents)? else {
            return Ok(None);
        };
        let ticket = store.post(Request::Join)?;
        member.is_counted = true;
        Ok(store.answer(&ticket, || Ok(()))?.map(|_| member))
    }

    fn open_store(&self, opening: Opening) -> Result<(Member, Rows), Failure> {
        let store = Store::make(self.daemon.host())?;
        let opened = self.start_keeper(&store, opening);
        if opened.is_err() {
            self.tidying().abandon(&store);
        }
        opened
    }

    fn start_keeper(&self, store: &Store, opening: Opening) -> Result<(Member, Rows), Failure> {
        let at = escape::shell(store.dir())?;
        let not_started = || {
            let cause = format!("tmux's shell could not start a store in {at}");
            Error::io(format!("watch pane {self}"), io::Error::other(cause))
        };
        let contents = store.contents()?.ok_or_else(not_started)?;
        let mut member = self.member_of(store, contents)?.ok_or_else(not_started)?;
        let ticket = store.post(Request::Join)?;
        let name = self.command("set-option").args(["-p", OPTION]);
        // With `-I` as well, tmux notices at once when the command ends.
        let rows = self
            .opening_pipe(opening(self, self.call()), "-IO", Store::command(&at))?
            .support(name.arg(store.dir()))
            .try_rows()?;
        let has_a_keeper = || match self.read::<PipeRow>()? {
            PipeRow { piped: false, .. } => Err(not_started()),
            _ => Ok(()),
        };
        store
            .answer(&ticket, has_a_keeper)?
            .ok_or_else(not_started)?;
        member.is_counted = true;
        Ok((member, rows))
    }

    /// Clears up after a store that has failed to open. If it has a keeper after all, that clears
    /// up by itself, unless another caller has joined it.
    fn abandon(&self, store: &Store) {
        let store = store.on(self.daemon.host());
        let is_in_use = |row: PipeRow| row.piped && row.store.as_deref() == Some(store.dir());
        let is_free = || !self.read().is_ok_and(is_in_use);
        // A keeper that lacks a tool says so just before it exits, and clears nothing up.
        let is_exiting = matches!(store.contents(), Ok(Some(it)) if it.missing_tool().is_some());
        if is_free() || (is_exiting && Pace::new(self.limits().step()).until(is_free)) {
            store.remove();
            self.forget(&store);
        }
    }

    fn member_of(&self, store: &Store, contents: Contents) -> Result<Option<Member>> {
        Ok(store.reader(contents)?.map(|reader| Member {
            pane: self.clone(),
            reader,
            is_counted: false,
            owner: Owner::default(),
        }))
    }

    /// Unsets the option, if it still names `store`, which has gone.
    pub(crate) fn forget(&self, store: &Store) {
        let Some(dir) = literal(store.dir().as_os_str().as_encoded_bytes()) else {
            return;
        };
        let is_another = refuse_if(variable(OPTION).differs_from(dir), || self.busy(TAKEN));
        let call = self.call().guard(is_another.on_existing(self.target()));
        // If this fails, the option names nothing, which does no harm.
        let _ = call.support(self.unnaming_store()).run();
    }

    /// The command that unsets the option.
    pub(super) fn unnaming_store(&self) -> Command {
        self.command("set-option").args(["-pu", OPTION])
    }
}

impl Member {
    /// Refuses a store that will get no more output.
    pub fn require_sound(&self) -> Result<()> {
        self.reader.store().require_sound(self.reader.known())
    }

    /// Lets it go on after the call that made it, whatever becomes of that one's cancel.
    pub fn detach(&mut self, patience: Duration) {
        let limits = self.pane.limits().detached();
        self.pane = (self.pane).under(limits.with_timeout(limits.timeout.min(patience)));
        self.reader.move_to(self.pane.daemon.host());
    }
}

impl Drop for Member {
    /// If it was the last, the pane can be piped again as soon as this returns.
    fn drop(&mut self) {
        if !self.is_counted || !self.owner.is_this_process() {
            return;
        }
        let pane = self.pane.tidying();
        let pane = pane.under(pane.limits().with_timeout(LEAVING));
        let _ = pane.operate(|pane| {
            let store = self.reader.store().on(pane.daemon.host());
            if self.reader.known().flow == Flow::Killed {
                store.remove();
            } else if store.ask(Request::Leave)?.is_some() {
                return Ok(());
            }
            pane.forget(&store);
            Ok(())
        });
    }
}
