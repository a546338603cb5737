//! `wait-for` channels.

mod timer;
mod variables;

use std::ffi::{OsStr, OsString};
use std::iter;
use std::time::Duration;

use bstr::ByteSlice;

use self::timer::Timer;
use self::variables::{Flag, Ticket, when};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::format::{each_session, plain, variable};
use crate::command::{Call, Command, Daemon, Operate, operate_through, refuse_if};
use crate::objects::server::Server;

/// With less time left than this, the daemon times a wait. If this process did, it might give up
/// before tmux had looked for a signal that is already there.
const SHORT_WAIT: Duration = Duration::from_millis(250);

/// How late the daemon may be in ending such a wait.
const LATENESS: Duration = Duration::from_secs(2);

/// How often an invocation repeats a step that depends on a format. From 3.7 tmux drops a format
/// if the daemon stalls in it, and these steps cannot be left to a later invocation.
const TRIES: usize = 3;

/// A named signal that tmux holds until somebody waits for it; see [`Server::channel`].
///
/// It is the channel of `tmux wait-for NAME`, so a shell can signal it or wait on it. Do not use
/// the same name with `wait-for -L`.
#[derive(Debug, Clone)]
pub struct Channel {
    server: Server,
    name: OsString,
}

operate_through!(Channel, server);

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

/// `command`, which must do nothing once it has worked, as often as it is tried.
fn tries(command: Command) -> impl Iterator<Item = Command> {
    iter::repeat_n(command, TRIES)
}

fn stalled(what: &str) -> Error {
    Error::protocol(format!("the daemon stalled too often to {what}"))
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
        let owed = Flag::new();
        let pay = when(owed.is_set(), &[owed.clear(), self.command(Action::Signal)])?;
        let timer = Timer::new(Duration::ZERO, tries(pay.clone()));
        let call = self
            .server
            .call()
            .support(self.command(Action::Lock))
            .support(owed.set())
            .support(timer.start()?)
            .then(self.command(Action::Signal))
            .support(self.command(Action::Wait))
            .support(self.command(Action::Unlock));
        let call = tries(pay)
            .fold(call, Call::support)
            .guard(refuse_if(owed.is_set(), || stalled("confirm the signal")));
        timer.backing(self.tmux(), || call.run())
    }

    /// Waits for a signal on the channel, and uses the signal up.
    ///
    /// A signal that is already there is found however short the timeout, so a timeout of zero asks
    /// whether there is one.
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
        self.operate_waiting(timeout, Self::wait_by)
    }

    fn wait_by(&self, deadline: Deadline) -> Result<()> {
        let daemon = self.server.call().rows()?.daemon;
        loop {
            let ticket = Ticket::new(&self.name);
            match self.sleep(&daemon, &ticket, deadline)? {
                Wake::Signal => {
                    // A daemon that was told to go wakes its waiters too, but takes no more calls.
                    let daemon = daemon.tidying();
                    let call = daemon.call();
                    return call.then_all(ticket.hand_back()?).run();
                }
                Wake::Withdrawal if deadline.passed() => break,
                Wake::Withdrawal => {}
                Wake::Exit => {
                    return Err(Error::DaemonNotUp {
                        socket: self.server.socket_path().into(),
                    });
                }
                Wake::Deadline => {
                    let daemon = daemon.tidying();
                    let call = daemon.call();
                    call.then_all(tries(self.withdrawal(&ticket)?))
                        .guard(refuse_if(ticket.is_listed(), || stalled("end the wait")))
                        .run()?;
                    break;
                }
            }
        }
        let what = format!("a signal on channel {:?}", self.name);
        Err(deadline.missed(what, Text::default()))
    }

    /// The command that takes a waiter off tmux's list, unless another's withdrawal has done so.
    ///
    /// tmux keeps a waiter that has gone, and would spend the next signal on it. If a real signal
    /// has just done that, this one is kept in its place.
    fn withdrawal(&self, ticket: &Ticket) -> Result<Command> {
        let commands = [ticket.clear_list(), self.command(Action::Signal)];
        when(ticket.is_listed(), &commands)
    }

    /// Puts `ticket` on the list of waiters, and waits once.
    fn sleep(&self, daemon: &Daemon, ticket: &Ticket, deadline: Deadline) -> Result<Wake> {
        let left = deadline.remaining();
        let call = daemon.call().support(ticket.enlist());
        let woken = |call| tries(Wake::print(ticket)).fold(call, Call::support).rows();
        let said = if left < SHORT_WAIT {
            // The daemon's timer cannot be stopped, so it must find out that it is not needed.
            let asleep = Flag::new();
            let give_up = when(asleep.is_set(), &[asleep.clear(), self.withdrawal(ticket)?])?;
            // Rounded up, so that the deadline has passed when the timer ends the wait.
            let timer = Timer::new(left + Duration::from_millis(1), tries(give_up));
            let call = call
                .timeout(left + LATENESS)
                .support(asleep.set())
                .support(timer.start()?)
                .then(self.command(Action::Wait))
                .support(asleep.clear());
            timer.backing(self.tmux(), || woken(call))
        } else {
            woken(call.timeout(left).then(self.command(Action::Wait)))
        };
        match said {
            Ok(said) => Wake::read(&said.bytes).ok_or_else(|| stalled("say what ended the wait")),
            Err(Error::Timeout { .. } | Error::Cancelled) => Ok(Wake::Deadline),
            Err(error) => Err(error),
        }
    }
}

/// What ended one wait.
enum Wake {
    Signal,
    /// This waiter or another gave up, which it can do only by signalling.
    Withdrawal,
    /// The daemon is ending.
    Exit,
    /// This process stopped waiting for the daemon, which still has it as a waiter.
    Deadline,
}

impl Wake {
    /// A command that prints what woke the holder of `ticket`.
    fn print(ticket: &Ticket) -> Command {
        // A daemon also wakes its waiters when it is killed, or has no session left to stay up for.
        let stays_up = each_session(1).or(variable("exit-empty").negated());
        let cause = ticket.is_listed().choose("signal", "withdrawal");
        Command::print(plain("<woken>").followed_by(stays_up.choose(cause, "exit")))
    }

    /// What that printed, or `None` if tmux dropped the format.
    fn read(output: &[u8]) -> Option<Self> {
        let causes = [
            ("<woken>exit", Self::Exit),
            ("<woken>signal", Self::Signal),
            ("<woken>withdrawal", Self::Withdrawal),
        ];
        let said = |(words, wake)| output.contains_str(words).then_some(wake);
        causes.into_iter().find_map(said)
    }
}
