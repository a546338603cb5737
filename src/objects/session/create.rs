//! Creating sessions.

use std::ffi::OsStr;

use super::options::{Group, NewSession};
use super::survival::{Company, Survival};
use super::{Session, SessionInfo};
use crate::base::error::{Error, Result};
use crate::base::release::IGNORES_SIZE;
use crate::command::format::variable;
use crate::command::{Call, Command, Failure, Obstacle, Operate};
use crate::objects::name::{Name, Named};
use crate::objects::program::Program;
use crate::objects::server::Server;
use crate::objects::spawn::{self, Created};
use crate::objects::{quirks, window};
use crate::record::selection::Selection;

impl NewSession {
    /// Refuses what is wrong whatever the daemon, and gives the `new-session` command and its
    /// names.
    fn checked(&self) -> Result<Checked<'_>> {
        let name = Named::Session.check_optional(self.name.as_deref())?;
        let window_name = Named::Window.check_optional(self.window_name.as_deref())?;
        let mut command = Command::new("new-session")
            .arg("-d")
            .opt("-s", name.map(Name::literal))
            .opt("-n", window_name.map(Name::literal));
        if let Some((width, height)) = self.size {
            command = command.args(window::size_flags(width, height)?);
        }
        let program = &self.program;
        program.tags.iter().try_for_each(|(_, tag)| tag.check())?;
        let needs_a_window = program.run.is_some()
            || program.keep_on_exit
            || program.held
            || program.logged
            || window_name.is_some()
            || self.window_index.is_some();
        if self.group.is_some() && needs_a_window {
            return Err(Error::invalid(
                "new session",
                "a grouped session has no window of its own to run a program in or to name",
            ));
        }
        Ok(Checked {
            command,
            name,
            window_name,
            window_index: self.window_index,
        })
    }

    /// Creates a session that shares the windows of `other`.
    fn create_grouped(&self, server: &Server, other: &Session) -> Result<Created> {
        let checked = self.checked()?;
        server.daemon()?.require_same(&other.daemon)?;
        let group = other.id().to_string();
        let command = spawn::printing(checked.command.clone().args(["-t", &group]));
        let created: Created = quirks::unless_size_is_manual(server, |size_guard| {
            Survival::ensure(server, Company::Grouped, |survival| {
                // tmux would take a missing session for the name of a new group.
                let call = other.call().require(&other.target());
                let call = survival.check(checked.guard_names(call).guard(size_guard.clone()));
                let rows = self.program.start(call, command.clone())?.try_rows()?;
                Ok(rows.first()?)
            })
        })?;
        self.tag_grouped(created)
    }

    /// Creates a session in the group `name`, and the group too if there is none.
    fn create_in_group(&self, server: &Server, name: &OsStr) -> Result<Created> {
        let mut checked = self.checked()?;
        let group = Named::Session.check(name)?;
        let is_member =
            |row: &SessionInfo| row.group.as_ref().is_some_and(|its| its == group.as_str());
        let sessions = match server.sessions() {
            Err(Error::DaemonNotUp { .. }) => Selection::default(),
            sessions => sessions?,
        };
        if let Some(member) = sessions.iter().find(|row| is_member(row)) {
            return self.create_grouped(server, &member.session);
        }
        let misread = || {
            Error::invalid(
                "group name",
                format!("tmux would not take {name:?} for a new group"),
            )
        };
        if !sessions.is_empty() {
            match server.call().require(group.as_str()).run() {
                Ok(()) => return Err(misread()),
                Err(error) if error.is_gone() => {}
                Err(error) => return Err(error),
            }
        }
        checked.command = checked.command.arg("-t").arg(name);
        let program = Program {
            tags: Vec::new(),
            ..self.program.clone()
        };
        let created = self.create_alone(server, &checked, program)?;
        let joined = created
            .session
            .info()
            .and_then(|row| is_member(&row).then_some(()).ok_or_else(misread));
        or_remove(&created.session, joined)?;
        self.tag_grouped(created)
    }

    fn tag_grouped(&self, created: Created) -> Result<Created> {
        if !self.program.tags.is_empty() {
            or_remove(
                &created.session,
                spawn::tagging(&created, &self.program).and_then(Call::run),
            )?;
        }
        Ok(created)
    }

    /// Creates a session with a window of its own, and a daemon too if there is none.
    fn create_alone(
        &self,
        server: &Server,
        checked: &Checked<'_>,
        mut program: Program,
    ) -> Result<Created> {
        // A daemon must not keep a directory that may be deleted. So it starts in `/`, and is told
        // the caller's.
        if program.dir.is_none() {
            program.dir = server.tmux.host().default_dir();
        }
        spawn::dir::require_usable_if_up(server)?;
        let mut created = quirks::unless_size_is_manual(server, |size_guard| {
            Survival::ensure(server, Company::Alone, |survival| {
                let new_call = || {
                    let call = server.call().start_in(Some(OsStr::new("/")));
                    survival.check(checked.guard_names(call).guard(size_guard.clone()))
                };
                match self.size {
                    Some(size) => checked.create_sized(new_call, &program, size),
                    None => checked.create(new_call(), &program),
                }
            })
        })?;
        created.link.index = self.window_index.unwrap_or(created.link.index);
        created.named(checked.window_name)
    }
}

/// Takes a half-made session away again if a later step has failed.
fn or_remove(session: &Session, step: Result<()>) -> Result<()> {
    if step.is_err() {
        // The step's error is the one to report.
        let _ = session
            .daemon
            .tidying()
            .run(session.command("kill-session"));
    }
    step
}

/// A [`NewSession`] that has passed the checks that need no daemon.
struct Checked<'n> {
    command: Command,
    name: Option<Name<'n>>,
    window_name: Option<Name<'n>>,
    window_index: Option<u32>,
}

impl Checked<'_> {
    /// Adds the guards for the session's name and its window's name to `call`.
    fn guard_names<'a>(&self, call: Call<'a>) -> Call<'a> {
        Name::check_all([self.name, self.window_name], call)
    }

    /// Creates the session at the end of `call`, with `program` in its pane.
    fn create<'a>(&self, call: Call<'a>, program: &'a Program) -> Result<Created, Failure> {
        let command = self.command.clone();
        if program.is_overwritten_in_a_new_session() || self.window_index.is_some() {
            spawn::create_in_steps(call, command, program, |new| self.place(new))
        } else {
            spawn::create(call, command, program)
        }
    }

    /// As [`create`](Self::create), and the window has this size before `program` starts.
    fn create_sized<'a>(
        &self,
        new_call: impl Fn() -> Call<'a>,
        program: &'a Program,
        (width, height): (u32, u32),
    ) -> Result<Created, Failure> {
        // The daemon's release is not known yet, so the invocation itself finds out.
        let ignored = variable("version")
            .equals(IGNORES_SIZE)
            .or(window::may_follow_a_client());
        match self.create(
            new_call().guard(window::refuse_ignored_size(ignored)),
            program,
        ) {
            Err(Failure::Blocked(Obstacle::SizeIgnored, _)) => {
                let resize = |new: &Created| {
                    new.window.resize_unpinned(width, height)?;
                    self.place(new)
                };
                spawn::create_in_steps(new_call(), self.command.clone(), program, resize)
            }
            created => created,
        }
    }

    /// Moves the first window to its index.
    fn place(&self, new: &Created) -> Result<()> {
        match self.window_index.filter(|&index| index != new.link.index) {
            Some(index) => new
                .link
                .move_to(&new.session, window::Position::Index(index))
                .map(drop),
            None => Ok(()),
        }
    }
}

impl Server {
    /// Creates a session with no client attached, and returns it with its first window and pane. It
    /// starts a daemon if there is none.
    ///
    /// Pass a name, or a [`NewSession`] to say more.
    ///
    /// Most sessions take one invocation. One in a group, or with a first index, tags or a held or
    /// logged pane, takes several, and so does a size on 3.2a.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let work = server.new_session("work")?;
    /// assert_eq!(work.session.info()?.name, "work");
    /// assert_eq!(work.pane.run("echo hello")?.output, "hello\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a missing directory or a name that tmux would
    /// change; see [`safe_name`](crate::safe_name). It is also `InvalidInput`, naming the option,
    /// if `destroy-unattached` or `exit-unattached` would end the session at once.
    #[doc(alias = "new-session")]
    pub fn new_session(&self, options: impl Into<NewSession>) -> Result<Created> {
        self.operate(|server| {
            let options = options.into();
            match &options.group {
                Some(Group::Of(other)) => options.create_grouped(server, &server.bring(other)),
                Some(Group::Named(name)) => options.create_in_group(server, name),
                None => options.create_alone(server, &options.checked()?, options.program.clone()),
            }
        })
    }

    /// Returns the session with the name in `options`, and creates it if it is missing. Like
    /// [`new_session`](Self::new_session), it starts a daemon if there is none.
    ///
    /// The other options apply only to a session that is created. Callers that race get the same
    /// session.
    ///
    /// It reads which sessions there are first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let created = server.find_or_create_session("work")?;
    /// let found = server.find_or_create_session("work")?;
    /// assert_eq!(found, created);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`new_session`](Self::new_session); [`InvalidInput`](Error::InvalidInput) without a name.
    pub fn find_or_create_session(&self, options: impl Into<NewSession>) -> Result<Session> {
        self.operate(|server| {
            let options = options.into();
            let Some(name) = &options.name else {
                return Err(Error::invalid("new session", "finding one needs a name"));
            };
            let deadline = server.limits().step();
            loop {
                match server.session_named(name) {
                    Err(error) if error.is_gone() => {}
                    found => return found,
                }
                match server.new_session(options.clone()) {
                    // Another caller has won the race, so look again.
                    Err(Error::AlreadyExists { .. }) if !deadline.passed() => {}
                    created => return created.map(|created| created.session),
                }
            }
        })
    }
}
