//! Typing into a pane.
//!
//! Text goes through a paste buffer with a name of its own: unlike `send-keys`, a paste takes any
//! bytes at any length, and reaches one pane only. On a standing connection, short and plain text
//! is sent as keys where that comes to the same, because the daemon takes a third less time over
//! it.

mod keys;
mod mixed;
mod text;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::any_flag;
use crate::command::{Call, Command, Failure, Guard, Obstacle, Operate, refuse_if, unique};
use crate::host::Terminal;
use crate::objects::pane::Pane;
use crate::objects::spawn::held::IS_HELD;
use crate::objects::{buffer, quirks};
use crate::record::declare::row;
use crate::transport::INPUT_LIMIT;
pub(crate) use keys::after_some_input;
pub use mixed::Input;
pub(super) use text::{check_no_end_marker, longest_line};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    /// As if typed. Short text goes in the command line.
    Typed,
    /// As `Typed`, for a call that first reserves the pane. Callers lose that race often, so it is
    /// settled before there is a buffer which one that is killed could leave behind.
    Reserved,
    /// As if typed, and never in the command line, which tmux logs.
    Unlogged,
    /// As `Unlogged`, and its buffer is deleted after any failure, even if that takes a while.
    Secret,
    /// Marked as a paste, if the program asked for that.
    Pasted,
}

row! {
    Intake {
        dead: bool = "pane_dead",
        input_off: bool = "pane_input_off",
        held: bool = "?@tmuxkit-held,1,0",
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
    /// 4,095 bytes (1,023 outside Linux) while the program reads by lines, or while the terminal
    /// cannot be examined. A line that is sent in several calls cannot be checked.
    #[doc(alias = "send-keys")]
    pub fn send_text(&self, text: impl AsRef<OsStr>) -> Result<()> {
        self.write(text.as_ref().as_bytes(), Way::Typed)
    }

    /// Types `text` and presses Enter, in one write. An input box may take that for a paste, and
    /// needs [`submit`](Self::submit).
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
    /// As [`send_text`](Self::send_text). If the pane takes the text and is then too busy for the
    /// Enter, the error is an [`Io`](Error::Io) that says so.
    pub fn send_line_with_pause(&self, text: impl AsRef<OsStr>, pause: Duration) -> Result<()> {
        self.operate_longer(pause, |pane| {
            pane.send_text(text)?;
            pane.daemon.deadline(pause).sleep();
            pane.send_line("").map_err(after_some_input)
        })
    }

    /// Types any bytes, as [`send_text`](Self::send_text) types text. `send_text` passes short
    /// text as an argument, which shows in tmux's message log and in `ps`, and this does not. For a
    /// password, [`send_secret`](Self::send_secret) also checks that the terminal hides it.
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
    /// As [`send_text`](Self::send_text), and [`InvalidInput`](Error::InvalidInput) for text that
    /// would end the paste early, so that the rest could run as commands. That is text with the
    /// end marker `ESC [201~`, or with Ctrl-C, Ctrl-Z or Ctrl-\ while the terminal turns those into
    /// signals.
    pub fn paste(&self, text: impl AsRef<OsStr>) -> Result<()> {
        self.operate(|pane| {
            let text = text.as_ref().as_bytes();
            text::check_no_end_marker(text)?;
            if let Err(refusal) = text::check_no_signal(text)
                && pane.terminal()?.is_none_or(|terminal| terminal.signals)
            {
                return Err(refusal);
            }
            pane.write(text, Way::Pasted)
        })
    }

    /// Pastes a named buffer, as [`paste`](Self::paste) would its contents. The buffer stays.
    ///
    /// It reads the buffer first.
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
    /// As [`paste`](Self::paste), and [`NotFound`](Error::NotFound).
    #[doc(alias = "paste-buffer")]
    pub fn paste_buffer(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.operate(|pane| {
            // A copy is pasted, since somebody may replace the buffer after it has been checked.
            match pane.server().buffers().get(name) {
                Ok(contents) => pane.paste(OsStr::from_bytes(contents.as_bytes())),
                // The buffer may be missing because the daemon is another one, which matters more.
                Err(error) => pane.send_bytes(&[]).and(Err(error)),
            }
        })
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

    pub(super) fn write(&self, bytes: &[u8], way: Way) -> Result<()> {
        self.operate(|pane| {
            // By any other way the saving is lost in the cost of connecting.
            let is_worth_it = way == Way::Typed && pane.daemon.tmux().is_standing();
            if is_worth_it && text::is_plain_keys(bytes) && pane.press_literally(bytes)? {
                return Ok(());
            }
            pane.write_after(bytes, way, |call| call)
                .map_err(Failure::into_error)
        })
    }

    /// Sends `text` as keys. False if the pane would not get them, or not alone, and none was sent.
    fn press_literally(&self, text: &[u8]) -> Result<bool> {
        let is_unfit = any_flag(&[
            "pane_dead",
            "pane_in_mode",
            "pane_input_off",
            "pane_synchronized",
        ]);
        let (mut call, mut send) = (self.harmful()?, self.send_keys_command()?);
        if self.daemon.has(Since::KEYS_GUARD_THEMSELVES)? {
            // tmux refuses a count of 0, and one that it has given up on.
            send = send.arg("-N").arg(is_unfit.choose(0, 1));
        } else {
            let guard = refuse_if(is_unfit, || self.busy("it cannot take keys"));
            call = call.guard(guard.on(self.target()).marked(Obstacle::InputBlocked));
        }
        let send = send.args(["-l", "--"]).secret(OsStr::from_bytes(text));
        match call.then(send).try_run() {
            Ok(()) => Ok(true),
            Err(Failure::Blocked(Obstacle::InputBlocked, _)) => Ok(false),
            Err(failure) => Err(failure.into_error()),
        }
    }

    /// Writes `bytes`, right after what `before` adds to the call.
    pub(crate) fn write_after<'a>(
        &'a self,
        bytes: &'a [u8],
        way: Way,
        before: impl FnOnce(Call<'a>) -> Call<'a>,
    ) -> Result<(), Failure> {
        self.write_between(bytes, way, before, Call::try_run)
    }

    /// The same. `send` is given the call, and may add to it.
    pub(super) fn write_between<'a, T>(
        &'a self,
        bytes: &'a [u8],
        way: Way,
        before: impl FnOnce(Call<'a>) -> Call<'a>,
        send: impl FnOnce(Call<'a>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let call = self.harmful()?;
        if bytes.is_empty() {
            let call = before(call.require(&self.target())).guard(self.refuse_blocked());
            return self.explained(send(call));
        }
        // Input over its own limit gets that error when it is sent.
        if bytes.len() <= INPUT_LIMIT {
            self.check_length(text::longest_line(bytes))?;
        }
        let name = unique();
        let paste = self
            .paste_command(name.as_ref())?
            .arg("-d")
            .flag("-p", way == Way::Pasted);
        let may_inline = matches!(way, Way::Typed | Way::Reserved);
        let fill = |call| buffer::fill(call, name.as_ref(), bytes, may_inline);
        let call = if way == Way::Reserved && buffer::is_inline(bytes) {
            fill(before(call))
        } else {
            before(fill(call))
        };
        // The guard comes after the buffer is filled, since the pane may die while that waits.
        let sent = send(call.guard(self.refuse_blocked()).then(paste));
        if (sent.as_ref()).is_err_and(|it| way == Way::Secret || may_leave_the_buffer(it)) {
            // The first error is the one to report.
            let _ = buffer::discard(self.daemon.tidying().call(), name.as_ref()).run();
        }
        self.explained(sent)
    }

    /// Refuses a line unless the terminal is known to keep all of it.
    pub(super) fn check_length(&self, line: usize) -> Result<()> {
        let limit = self.daemon.host().line_limit();
        if line <= limit {
            return Ok(());
        }
        let whose = match self.terminal()? {
            Some(terminal) if !terminal.canonical => return Ok(()),
            Some(_) => "whose program reads by lines",
            None => "whose terminal cannot be examined and may cut it",
        };
        let what = format!("a line for pane {self}, {whose},");
        Err(Error::TooLarge { what, limit })
    }

    /// The state of the pane's terminal, if it can be examined.
    fn terminal(&self) -> Result<Option<Terminal>> {
        let intake: Intake = self.read()?;
        if intake.dead {
            return Err(self.dead(Text::default()));
        }
        let examine = |tty: PathBuf| self.daemon.host().terminal(&tty);
        intake.tty.map_or(Ok(None), examine)
    }

    fn paste_command(&self, buffer: &OsStr) -> Result<Command> {
        Ok(self
            .command("paste-buffer")
            .arg("-r")
            .flag("-S", self.daemon.has(Since::PASTE_RAW)?)
            .arg("-b")
            .arg(buffer))
    }

    /// Refuses a pane that is dead, is in a mode or has input off, where tmux would swallow input.
    /// One guard costs less than three.
    fn refuse_blocked(&self) -> Guard<'_> {
        let blocked = quirks::is_dead().or(any_flag(&["pane_in_mode", "pane_input_off"]));
        refuse_if(blocked, || self.busy("it was in a mode, or had input off"))
            .on(self.target())
            .marked(Obstacle::InputBlocked)
    }

    /// If [`refuse_blocked`](Self::refuse_blocked) stopped the input, finds out which of the three
    /// it was.
    fn explained<T>(&self, sent: Result<T, Failure>) -> Result<T, Failure> {
        let Err(Failure::Blocked(Obstacle::InputBlocked, passed_since)) = sent else {
            return sent;
        };
        Err(Failure::Other(match self.read::<Intake>()? {
            Intake { dead: true, .. } => self.dead(Text::default()),
            Intake { held: true, .. } => self.busy(IS_HELD),
            Intake { in_mode: true, .. } => self.busy_in_mode(),
            Intake {
                input_off: true, ..
            } => self.busy("its input is off; call `set_input(true)` first"),
            _ => passed_since,
        }))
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
