//! A real client for a test, whose terminal is a pane of a second private server.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;

use super::{GRACE, TestServer};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::{Text, digits};
use crate::command::Operate;
use crate::objects::client::Client;
use crate::objects::pane::Pane;
use crate::objects::server::Server;
use crate::objects::session::{NewSession, Session};
use crate::record::declare::row;

/// Starts the client as a person's shell would, outside any tmux. Every system knows this `TERM`.
const AT_A_TERMINAL: &str = r#"unset TMUX TMUX_PANE; export TERM=screen-256color; exec "$@""#;

/// A client that is attached to a [`TestServer`] as a person would be. Get one from
/// [`TestServer::attach`].
///
/// It is tmux's own client, and not one in control mode. Its [`terminal`](Self::terminal) is a pane
/// of a second private server, so every call that types into a pane or looks at one works on it.
/// The client and that server end when this value is dropped, and also when the process is killed.
#[derive(Debug)]
pub struct TestClient {
    client: Client,
    terminal: Pane,
    outer: TestServer,
}

row! {
    /// What decides the size of a terminal that shows all of a session's window.
    Room {
        width: u32 = "window_width",
        height: u32 = "window_height",
        status: Text = "status",
    }
}

impl Room {
    fn status_lines(&self) -> u32 {
        match self.status.as_bytes() {
            b"off" => 0,
            lines => digits(lines).unwrap_or(1),
        }
    }
}

impl TestServer {
    /// Attaches a real client to `session`, so that a test can press keys and see menus, popups and
    /// the status line.
    ///
    /// Its terminal is just large enough for the session's current window and the status line. So a
    /// session of the default size gets 80 columns and 25 rows, and keeps its size.
    ///
    /// ```
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::Key;
    /// use tmuxkit::testing::TestServer;
    ///
    /// let server = TestServer::new()?;
    /// let work = server.new_session("work")?;
    /// let person = server.attach(&work.session)?;
    ///
    /// person.terminal().send_keys([Key::Ctrl('b'), Key::Char(',')])?;
    /// person.terminal().wait_for_text("(rename-window)", patience)?;
    /// assert_eq!(person.client().info()?.session, work.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`new`](Self::new); [`InvalidInput`](Error::InvalidInput) for a session of another
    /// server; [`Io`](Error::Io), with tmux's words, if the client ends before it has attached.
    #[doc(alias = "attach-session")]
    pub fn attach(&self, session: &Session) -> Result<TestClient> {
        if session.server() != self.server {
            return Err(Error::invalid("session", "it is on another server"));
        }
        self.cleaner.operate(|server| {
            let session = server.bring(session);
            let room: Room = session.read()?;
            let endpoint = &server.tmux.endpoint;
            let attach = session.call().then(session.command("attach-session"));
            let argv = ["/bin/sh", "-c", AT_A_TERMINAL, "sh"].map(OsString::from);
            let argv = (argv.into_iter())
                .chain([endpoint.program()?.into(), "-uNS".into()])
                .chain([endpoint.socket().into()])
                .chain(attach.argv().into_iter().map(OsString::from_vec));

            let outer = Self::with(self.alike.clone())?;
            let terminal = NewSession::new()
                .argv(argv)
                .size(room.width, room.height + room.status_lines())
                .keep_on_exit();
            let terminal = outer.new_session(terminal)?.pane;
            Ok(TestClient {
                client: wait_for_client(server, &terminal)?.through(self.tmux.clone()),
                terminal,
                outer,
            })
        })
    }
}

/// Waits until the client in `terminal` is attached to `server`, and is ready for keys.
fn wait_for_client(server: &Server, terminal: &Pane) -> Result<Client> {
    let tty = terminal.details()?.tty;
    let listed = || match server.clients()?.into_iter().find(|row| row.tty == tty) {
        Some(row) => Ok(Some(row.client)),
        None => require_alive(terminal).map(|()| None),
    };
    let deadline = server.limits().step();
    let late = || terminal.timed_out("the client to attach", deadline);
    let client = Pace::new(deadline).find(listed)?.ok_or_else(late)?;
    // One exchange later it has been told that it is attached. Until it sleeps again it may have
    // yet to tell its size, and on that tmux closes any menu.
    let is_ready = || Ok(listed()?.filter(|_| server.tmux.host().is_asleep(client.pid())));
    Pace::new(deadline).find(is_ready)?.ok_or_else(late)
}

fn require_alive(terminal: &Pane) -> Result<()> {
    if !terminal.info()?.dead {
        return Ok(());
    }
    let said = io::Error::other(terminal.capture()?.trim().to_string());
    Err(Error::io("attach a client", said))
}

impl TestClient {
    /// Returns the client, as the server under test knows it.
    #[must_use]
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Returns the client's terminal. Keys that are sent to it are the person's, and what it shows
    /// is all that they see. To resize it, resize its window.
    ///
    /// It is kept, with its last screen, if the client detaches.
    #[must_use]
    pub fn terminal(&self) -> &Pane {
        &self.terminal
    }
}

impl Drop for TestClient {
    /// The second server would only hang up on the client, and not wait for it to end.
    fn drop(&mut self) {
        if self.outer.owner.is_this_process() {
            let _ = self.terminal.terminate(GRACE);
        }
    }
}
