//! `wait-for` channels.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::format::{Format, each_session, plain, variable, variable_without};
use crate::command::{Command, Daemon, PREFIX, escape, unique};
use crate::objects::server::Server;

/// A named signal that tmux holds until somebody waits for it; see [`Server::channel`].
///
/// It is the channel of `tmux wait-for NAME`, so a shell can signal it or wait on it. Do not use
/// the same name with `wait-for -L`.
#[derive(Debug, Clone)]
pub struct Channel {
    server: Server,
    name: OsString,
}

impl Server {
    /// Returns the channel with this name. Nothing is created until the channel is used.
    #[must_use]
    #[doc(alias = "wait-for")]
    pub fn channel(&self, name: impl AsRef<OsStr>) -> Channel {
        Channel {
            server: self.clone(),
            name: name.as_ref().into(),
        }
    }
}

/// What `wait-for` can do to a channel.
#[derive(Clone, Copy)]
enum Action {
    Wait,
    Signal,
    Lock,
    Unlock,
}

fn when(condition: Format, commands: &[Command]) -> Result<Command> {
    Command::when(None, condition, commands)
}

fn set(variable: &str) -> Command {
    Command::new("set-environment").args(["-g", "-h", variable, "1"])
}

fn unset(variable: &str) -> Command {
    Command::new("set-environment").args(["-g", "-u", variable])
}

impl Channel {
    fn command(&self, action: Action) -> Command {
        let flag = match action {
            Action::Wait => None,
            Action::Signal => Some("-S"),
            Action::Lock => Some("-L"),
            Action::Unlock => Some("-U"),
        };
        Command::new("wait-for").args(flag).operand(&self.name)
    }

    /// Wakes everyone who is waiting on the channel.
    ///
    /// If nobody is waiting, the signal is kept and the next wait returns at once. Several such
    /// signals count as one.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// let ready = server.channel("ready");
    /// ready.signal()?;
    /// ready.wait(timeout)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn signal(&self) -> Result<()> {
        // In tmux a second signal cancels the first. It cannot while the channel is locked, but
        // unlocking clears it, so exactly one more is needed, and only if nobody was woken. Waiting
        // tells which: with nobody woken it returns at once, and we send that signal after
        // unlocking; otherwise it blocks, and the background job spends that signal on us.
        let owed = unique();
        let pay = when(
            variable(&owed),
            &[unset(&owed), self.command(Action::Signal)],
        )?;
        let script = escape::script([&pay])?;
        let pay_later = Command::new("run-shell").args(["-b", "-d", "0", "-C", &script]);
        self.server
            .tmux
            .call()
            .support(self.command(Action::Lock))
            .support(set(&owed))
            .support(pay_later)
            .then(self.command(Action::Signal))
            .support(self.command(Action::Wait))
            .support(self.command(Action::Unlock))
            .support(pay)
            .run()
    }

    /// Waits for a signal on the channel, and uses the signal up.
    ///
    /// A wait that times out can leave tmux's list of waiters only by signalling the channel. Other
    /// waits in this crate can tell that from a real signal and go on waiting, but a plain
    /// `tmux wait-for` on the same channel at that moment is woken.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// use tmuxkit::Command;
    ///
    /// let signal = Command::new("wait-for").args(["-S", "renamed"]);
    /// server.hooks().set("session-renamed", signal)?;
    /// work.session.rename("play")?;
    /// server.channel("renamed").wait(timeout)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`WaitTimedOut`](Error::WaitTimedOut). A daemon that ends
    /// meanwhile is [`DaemonNotUp`](Error::DaemonNotUp), never a signal.
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        let deadline = Deadline::after(timeout);
        let daemon = self.server.daemon()?;
        let ticket = Ticket::new(&self.name);
        loop {
            match self.sleep(&daemon, &ticket, deadline)? {
                Wake::Signal => return ticket.hand_back(&daemon),
                Wake::Withdrawal => {}
                Wake::Exit => {
                    return Err(Error::DaemonNotUp {
                        socket: self.server.socket_path().into(),
                    });
                }
                Wake::Deadline => break,
            }
        }
        // tmux keeps a waiter that has gone, and would spend the next signal on it. If the real
        // signal has just done that, this one is kept in its place.
        let withdraw = [unset(&ticket.list), self.command(Action::Signal)];
        daemon
            .call()
            .within(deadline)
            .then(when(ticket.is_listed(), &withdraw)?)
            .run()?;
        let what = format!("a signal on channel {:?}", self.name);
        Err(Error::waited(what, timeout, Text::default()))
    }

    /// Puts `ticket` on the list of waiters, and waits once.
    fn sleep(&self, daemon: &Daemon, ticket: &Ticket, deadline: Deadline) -> Result<Wake> {
        // A signal that is already there must be seen, however short the timeout.
        const SHORTEST: Duration = Duration::from_millis(250);
        // A daemon also wakes its waiters when it is killed, or has no session left to stay up for.
        let stays_up = each_session(1).or(variable("exit-empty").negated());
        let why = plain("<woken>").followed_by(stays_up.choose(ticket.is_listed(), "exit"));
        let call = daemon
            .call()
            .timeout(deadline.remaining().max(SHORTEST))
            .support(ticket.enlist())
            .then(self.command(Action::Wait))
            .support(Command::print(why));
        match call.rows() {
            Ok(said) if said.bytes.contains_str("<woken>exit") => Ok(Wake::Exit),
            Ok(said) if said.bytes.contains_str("<woken>1") => Ok(Wake::Signal),
            Ok(_) => Ok(Wake::Withdrawal),
            Err(Error::Timeout { .. }) => Ok(Wake::Deadline),
            Err(error) => Err(error),
        }
    }
}

/// What ended one wait.
enum Wake {
    Signal,
    /// Another waiter gave up, which it can do only by signalling.
    Withdrawal,
    /// The daemon is ending.
    Exit,
    Deadline,
}

/// One waiter's entry in a hidden variable that lists a channel's waiters.
///
/// A withdrawal clears the list. So a waiter that wakes with its ticket still there was woken by a
/// real signal.
struct Ticket {
    /// The variable's name, which is the same in every process.
    list: String,
    entry: String,
}

impl Ticket {
    fn new(channel: &OsStr) -> Self {
        let mut hasher = DefaultHasher::new();
        channel.hash(&mut hasher);
        Self {
            list: format!("{PREFIX}{:x}", hasher.finish()),
            entry: unique(),
        }
    }

    fn is_listed(&self) -> Format {
        variable(&self.list).matches(plain(format_args!("*{}*", self.entry)))
    }

    fn enlist(&self) -> Command {
        self.set_list(variable(&self.list).followed_by(plain(&self.entry)))
    }

    /// Takes the ticket off the list, and removes the list if that leaves it empty.
    fn hand_back(&self, daemon: &Daemon) -> Result<()> {
        let remove_if_empty = when(variable(&self.list).equals(""), &[unset(&self.list)])?;
        daemon
            .call()
            .support(self.set_list(variable_without(&self.list, &self.entry)))
            .then(remove_if_empty)
            .run()
    }

    fn set_list(&self, value: Format) -> Command {
        Command::new("set-environment")
            .args(["-g", "-h", "-F", &self.list])
            .arg(value)
    }
}
