//! Showing a session, a window or a pane on a client.

use super::Client;
use crate::base::error::{Error, Kind, Result};
use crate::command::format::any_flag;
use crate::command::{Command, Failure, Obstacle, Operate, refuse_if};
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::Window;

impl Client {
    /// Attaches the client to another session.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// let play = server.new_session("play")?.session;
    /// client.switch_to(&play)?;
    /// assert_eq!(client.info()?.session, play);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "switch-client")]
    pub fn switch_to(&self, session: &Session) -> Result<()> {
        self.operate(|client| {
            client.daemon.require_same(&session.daemon)?;
            let switch = client.switch_command(&session.id().to_string());
            client.call()?.then(switch).run()
        })
    }

    /// Shows a window on the client, by making it its session's current window. The client stays in
    /// its own session if that has the window.
    ///
    /// If several sessions share the window, this reads which they are before it switches.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// let logs = work.session.new_window("logs")?.window;
    /// client.switch_to_window(&logs)?;
    /// assert_eq!(client.info()?.window, logs);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`switch_to`](Self::switch_to).
    #[doc(alias = "switch-client")]
    pub fn switch_to_window(&self, window: &Window) -> Result<()> {
        self.operate(|client| {
            client.daemon.require_same(&window.daemon)?;
            client.switch_within(&window.target(), "")
        })
    }

    /// As [`switch_to_window`](Self::switch_to_window) for the pane's window, and makes the pane
    /// active.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// let editor = server.new_session("play")?.pane.split(tmuxkit::Direction::Right)?;
    /// client.switch_to_pane(&editor)?;
    /// assert_eq!(client.info()?.pane, editor);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`switch_to`](Self::switch_to).
    #[doc(alias = "switch-client")]
    pub fn switch_to_pane(&self, pane: &Pane) -> Result<()> {
        self.operate(|client| {
            client.daemon.require_same(&pane.daemon)?;
            client.switch_within(&pane.target(), &pane.target())
        })
    }

    fn switch_command(&self, target: &str) -> Command {
        self.command("switch-client", "-c").args(["-t", target])
    }

    /// Switches to the window of `target`, and to the `pane` in it unless that is empty.
    fn switch_within(&self, target: &str, pane: &str) -> Result<()> {
        // Of several sessions, tmux would pick the one that was used last.
        let is_shared = any_flag(&["window_linked", "session_grouped"]);
        let shared = refuse_if(is_shared, || Error::protocol("the window is shared"))
            .on_existing(target)
            .marked(Obstacle::Shared);
        // Without the dot, tmux takes a window for its session.
        let alone = if pane.is_empty() { "." } else { "" };
        let switch = self.switch_command(&format!("{target}{alone}"));
        match self.call()?.guard(shared).then(switch).try_run() {
            Err(Failure::Blocked(Obstacle::Shared, _)) => {}
            done => return done.map_err(Failure::into_error),
        }
        let window: Window = self.daemon.call().read(target)?;
        let (own, links) = (self.info()?.session, window.links()?);
        let link = links.iter().find(|link| link.session == own);
        let link =
            (link.or(links.first())).ok_or_else(|| Error::not_found(Kind::Window, &window))?;
        let switch = self.switch_command(&format!("{}:{window}.{pane}", link.session));
        self.call()?.then(switch).run()
    }
}
