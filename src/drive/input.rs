//! Typing into a pane.
//!
//! Text goes through a paste buffer with a name of its own: unlike `send-keys`, a paste is one
//! write, takes any bytes, and reaches one pane only.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::key::Key;
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::{Command, Failure, Guard, Obstacle, refuse_if, unique};
use crate::objects::pane::Pane;
use crate::objects::{buffer, quirks};
use crate::record::declare::row;
use crate::transport::INPUT_LIMIT;

const SYNCHRONIZED: &str = "synchronize-panes";

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// As if typed. Short text goes in the command line.
    Typed,
    /// As if typed, and never in the command line, which tmux logs.
    Unlogged,
    /// Marked as a paste, if the program asked for that.
    Pasted,
}

row! {
    Intake {
        dead: bool = "pane_dead",
        input_off: bool = "pane_input_off",
        in_mode: bool = "pane_in_mode",
        tty: Option<PathBuf> = "pane_tty",
    }
}

impl Pane {
    /// Types `text` exactly as it is, into this pane only, even with `synchronize-panes` on.
    ///
    /// Nothing in it is read as a key name, and no other sender's input gets in between. `Ok` means
    /// that tmux has it queued for the pane's terminal.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// pane.send_text("Enter; #{pid}")?;
    /// let echoed = pane.wait_for_text("#{pid}", patience)?;
    /// assert_eq!(echoed.screen, "Enter; #{pid}\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`PaneDead`](Error::PaneDead), [`Protected`](Error::Protected),
    /// and [`PaneBusy`](Error::PaneBusy) in copy mode or with input off.
    /// [`TooLarge`](Error::TooLarge) over 64 MiB, or for a line that the terminal would cut: over
    /// 4,095 bytes while the program reads by lines.
    #[doc(alias = "send-keys")]
    pub fn send_text(&self, text: impl AsRef<OsStr>) -> Result<()> {
        self.write(text.as_ref().as_bytes(), Way::Typed)
    }

    /// Types `text` and presses Enter, in one write.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// pane.wait_for_shell(patience)?;
    /// pane.send_line("echo $((6 * 7))")?;
    /// pane.wait_for_text("42", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text).
    pub fn send_line(&self, text: impl AsRef<OsStr>) -> Result<()> {
        self.write(&[text.as_ref().as_bytes(), b"\r"].concat(), Way::Typed)
    }

    /// Types `text`, pauses, and presses Enter. Some full-screen programs take an Enter that comes
    /// with the text for part of a paste.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// pane.send_line_with_pause("hello", Duration::from_millis(50))?;
    /// // The terminal echoes the line, and then `cat` prints it.
    /// pane.wait_for_text("hello\nhello", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text).
    pub fn send_line_with_pause(&self, text: impl AsRef<OsStr>, pause: Duration) -> Result<()> {
        self.send_text(text)?;
        std::thread::sleep(pause);
        self.send_line("")
    }

    /// Types any bytes, as [`send_text`](Self::send_text) types text. Use it for a password too,
    /// because `send_text` passes short text as an argument, which shows in tmux's message log and
    /// in `ps`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let login = "stty -echo; printf 'Password: '; read word; echo ${#word} letters; read _";
    /// let pane = server.new_session(NewSession::new().shell(login))?.pane;
    /// pane.wait_for_text("Password: ", patience)?;
    /// pane.send_bytes(b"secret\r")?;
    /// pane.wait_for_text("6 letters", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text).
    pub fn send_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.write(bytes, Way::Unlogged)
    }

    /// Sends text as [`send_text`](Self::send_text) does, but marks it as a paste if the program
    /// has asked for that.
    /// The text arrives unchanged, so an `ESC [201~` in it ends the paste for that program.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// pane.paste("first line\nsecond line")?;
    /// pane.wait_for_text("second line", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text).
    pub fn paste(&self, text: impl AsRef<OsStr>) -> Result<()> {
        self.write(text.as_ref().as_bytes(), Way::Pasted)
    }

    /// Pastes a named buffer, as [`paste`](Self::paste) would its contents. The buffer stays.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// server.buffers().set("greeting", "hello")?;
    /// pane.paste_buffer("greeting")?;
    /// pane.wait_for_text("hello", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text).
    #[doc(alias = "paste-buffer")]
    pub fn paste_buffer(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let paste = self.paste_command(name.as_ref())?.arg("-p");
        self.explained(
            self.harmful()?
                .guard(self.refuse_blocked())
                .then(paste)
                .try_run(),
        )
    }

    /// Presses keys, in this pane only. tmux encodes each as the program has asked.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Exit, Key, NewSession};
    ///
    /// let pane = server.new_session(NewSession::new().argv(["cat"]).keep_on_exit())?.pane;
    /// pane.send_keys([Key::Char('a'), Key::Enter, Key::Ctrl('d')])?;
    /// assert_eq!(pane.wait_for_exit(patience)?, Exit::Code(0));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text), and [`InvalidInput`](Error::InvalidInput) for a key that
    /// an ordinary terminal has no bytes for, such as `C-1`.
    #[doc(alias = "send-keys")]
    pub fn send_keys(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let names = keys
            .into_iter()
            .map(Key::name_to_press)
            .collect::<Result<Vec<_>>>()?;
        if names.is_empty() {
            self.send_bytes(&[])
        } else {
            self.press(self.command("send-keys").arg("--").args(names))
        }
    }

    /// Presses tmux's prefix key, for a tmux that runs inside the pane.
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text).
    #[doc(alias = "send-prefix")]
    pub fn send_prefix(&self) -> Result<()> {
        self.press(self.command("send-prefix"))
    }

    /// Turns the pane's input on or off, for everyone.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.set_input(false)?;
    /// assert!(matches!(pane.send_text("x"), Err(tmuxkit::Error::PaneBusy { .. })));
    /// pane.set_input(true)?;
    /// pane.send_text("x")?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn set_input(&self, on: bool) -> Result<()> {
        self.daemon.run(
            self.command("select-pane")
                .arg(if on { "-e" } else { "-d" }),
        )
    }

    fn write(&self, bytes: &[u8], way: Way) -> Result<()> {
        let call = self.harmful()?;
        if bytes.is_empty() {
            let call = call.require(&self.target()).guard(self.refuse_blocked());
            return self.explained(call.try_run());
        }
        self.check_line_lengths(bytes)?;
        let name = unique();
        let paste = self
            .paste_command(name.as_ref())?
            .arg("-d")
            .flag("-p", way == Way::Pasted);
        // The guard comes after the buffer is filled, since the pane may die while that waits.
        let sent = buffer::fill(call, name.as_ref(), bytes, way == Way::Typed)
            .guard(self.refuse_blocked())
            .then(paste)
            .try_run();
        if sent.as_ref().is_err_and(may_leave_the_buffer) {
            // The first error is the one to report.
            let _ = buffer::discard(self.daemon.call(), name.as_ref()).run();
        }
        self.explained(sent)
    }

    /// Refuses a line that the terminal would cut.
    fn check_line_lengths(&self, bytes: &[u8]) -> Result<()> {
        const LINE_ENDS: &[u8] = b"\n\r\x04";
        let host = self.daemon.host();
        let limit = host.line_limit();
        // Input over its own limit gets that error when it is sent.
        if bytes.len() > INPUT_LIMIT
            || bytes
                .split(|byte| LINE_ENDS.contains(byte))
                .all(|line| line.len() <= limit)
        {
            return Ok(());
        }
        let intake: Intake = self.read()?;
        let terminal = intake
            .tty
            .filter(|_| !intake.dead)
            .and_then(|tty| host.terminal(&tty));
        if terminal.is_some_and(|terminal| terminal.canonical) {
            let what = format!("a line for pane {self}, whose program reads by lines,");
            return Err(Error::TooLarge { what, limit });
        }
        Ok(())
    }

    fn paste_command(&self, buffer: &OsStr) -> Result<Command> {
        Ok(self
            .command("paste-buffer")
            .arg("-r")
            .flag("-S", self.daemon.has(Since::PASTE_RAW)?)
            .arg("-b")
            .arg(buffer))
    }

    fn press(&self, keys: Command) -> Result<()> {
        let synchronized = refuse_if(variable("pane_synchronized"), || {
            self.busy("its keys would reach other panes too")
        });
        let pressed = self
            .harmful()?
            .guard(
                synchronized
                    .on(self.target())
                    .marked(Obstacle::Synchronized),
            )
            .guard(self.refuse_blocked())
            .then(keys.clone())
            .try_run();
        self.explained(match pressed {
            Err(Failure::Blocked(Obstacle::Synchronized, _)) => self.press_alone(keys),
            pressed => pressed,
        })
    }

    /// Turns `synchronize-panes` off for this pane and back on within one invocation, so that
    /// nobody sees it off.
    fn press_alone(&self, keys: Command) -> Result<(), Failure> {
        let set = |arguments: [&str; 2]| self.command("set-option").arg("-p").args(arguments);
        let restore = match self.options().get_local::<bool>(SYNCHRONIZED)? {
            Some(true) => set([SYNCHRONIZED, "on"]),
            Some(false) => set([SYNCHRONIZED, "off"]),
            None => set(["-u", SYNCHRONIZED]),
        };
        let pressed = self
            .daemon
            .call()
            .guard(self.refuse_blocked())
            .support(set([SYNCHRONIZED, "off"]))
            .then(keys)
            .support(restore.clone())
            .try_run();
        if pressed.is_err() {
            // The first error is the one to report.
            let _ = self.daemon.run(restore);
        }
        pressed
    }

    /// Refuses a pane that is dead, is in a mode or has input off, where tmux would swallow input.
    /// One guard costs less than three.
    fn refuse_blocked(&self) -> Guard<'_> {
        let blocked = quirks::is_dead().or(variable("pane_in_mode").or(variable("pane_input_off")));
        refuse_if(blocked, || self.busy("it was in a mode, or had input off"))
            .on(self.target())
            .marked(Obstacle::InputBlocked)
    }

    /// If [`refuse_blocked`](Self::refuse_blocked) stopped the input, finds out which of the three
    /// it was.
    fn explained(&self, sent: Result<(), Failure>) -> Result<()> {
        let Err(Failure::Blocked(Obstacle::InputBlocked, passed_since)) = sent else {
            return sent.map_err(Failure::into_error);
        };
        Err(match self.read::<Intake>()? {
            Intake { dead: true, .. } => self.dead(Text::default()),
            Intake { in_mode: true, .. } => {
                self.busy("it is in copy mode or another mode; call `leave_mode` first")
            }
            Intake {
                input_off: true, ..
            } => self.busy("its input is off; call `set_input(true)` first"),
            _ => passed_since,
        })
    }
}

/// Whether the daemon may have filled the buffer and then refused the paste that deletes it.
fn may_leave_the_buffer(failure: &Failure) -> bool {
    matches!(
        failure.error(),
        Error::PaneBusy { .. }
            | Error::PaneDead { .. }
            | Error::NotFound { .. }
            | Error::Tmux { .. }
    )
}
