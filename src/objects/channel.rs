//! `wait-for` channels.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{Command, PREFIX, escape, unique};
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
    /// The channel with this name. Nothing is created until it is used.
    #[must_use]
    #[doc(alias = "wait-for")]
    pub fn channel(&self, name: impl AsRef<OsStr>) -> Channel {
        Channel {
            server: self.clone(),
            name: name.as_ref().into(),
        }
    }
}

fn when(condition: &str, commands: &[Command]) -> Result<Command> {
    Ok(Command::new("if-shell").args(["-F", condition, &escape::script(commands)?]))
}

fn set(variable: &str) -> Command {
    Command::new("set-environment").args(["-g", "-h", variable, "1"])
}

fn unset(variable: &str) -> Command {
    Command::new("set-environment").args(["-g", "-u", variable])
}

impl Channel {
    fn command(&self, flag: Option<&str>) -> Command {
        Command::new("wait-for").args(flag).operand(&self.name)
    }

    /// Wakes everyone who is waiting. With nobody waiting, the next wait returns at once, however
    /// often this was called.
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
            &format!("#{{{owed}}}"),
            &[unset(&owed), self.command(Some("-S"))],
        )?;
        let later =
            Command::new("run-shell").args(["-b", "-d", "0", "-C", &escape::script([&pay])?]);
        let call = self
            .server
            .tmux
            .call()
            .support(self.command(Some("-L")))
            .support(set(&owed))
            .support(later);
        call.then(self.command(Some("-S")))
            .support(self.command(None))
            .support(self.command(Some("-U")))
            .support(pay)
            .run()
    }

    /// Waits for a signal, and uses it up.
    ///
    /// A wait that times out has to withdraw by signalling. Waits in this crate see through that; a
    /// plain `tmux wait-for` on the same channel at that moment is woken.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`WaitTimedOut`](Error::WaitTimedOut). A daemon that ends
    /// meanwhile is [`DaemonNotUp`](Error::DaemonNotUp), never a signal.
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        let (deadline, daemon) = (Deadline::after(timeout), self.server.daemon()?);
        // Each waiter puts a token in one hidden variable, and a withdrawal clears them all. So a
        // waiter that wakes with its token still there was woken by a real signal.
        let mut hasher = DefaultHasher::new();
        self.name.hash(&mut hasher);
        let (tokens, ours) = (format!("{PREFIX}{:x}", hasher.finish()), unique());
        let edit = |format: String| {
            Command::new("set-environment").args(["-g", "-h", "-F", &tokens, &format])
        };
        let listed = format!("#{{m:*{ours}*,#{{{tokens}}}}}");
        // A daemon also wakes its waiters when it is killed, or has no session left to stay up for.
        let why = format!("<woken>#{{?#{{||:#{{S:1}},#{{==:#{{exit-empty}},0}}}},{listed},exit}}");
        loop {
            // A signal that is already there must be seen, however short the timeout.
            let call = daemon
                .call()
                .timeout(deadline.remaining().max(Duration::from_millis(250)));
            let call = call
                .support(edit(format!("#{{{tokens}}}{ours}")))
                .then(self.command(None));
            let said = match call
                .support(Command::new("display-message").args(["-p", &why]))
                .rows()
            {
                Err(Error::Timeout { .. }) => break,
                said => said?.bytes,
            };
            if said.contains_str("<woken>exit") {
                return Err(Error::DaemonNotUp {
                    socket: self.server.socket_path().into(),
                });
            } else if said.contains_str("<woken>1") {
                let call = daemon
                    .call()
                    .support(edit(format!("#{{s/{ours}//:{tokens}}}")));
                return call
                    .then(when(&format!("#{{==:#{{{tokens}}},}}"), &[unset(&tokens)])?)
                    .run();
            }
        }
        // tmux keeps a waiter that has gone, and would spend the next signal on it. If the real
        // signal has just done that, this one is kept in its place.
        daemon
            .call()
            .within(deadline)
            .then(when(&listed, &[unset(&tokens), self.command(Some("-S"))])?)
            .run()?;
        Err(Error::waited(
            format!("a signal on channel {:?}", self.name),
            timeout,
            Text::default(),
        ))
    }
}
