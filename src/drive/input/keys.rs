//! Pressing keys.

use std::io;
use std::time::Duration;

use super::mixed::{Input, Stroke};
use super::text::longest_line_of;
use crate::base::error::{Error, Result};
use crate::base::key::{Encoding, Key};
use crate::base::pace::Pace;
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::{plain, variable};
use crate::command::{Command, Failure, Guard, Obstacle, Operate, refuse_if};
use crate::objects::pane::Pane;
use crate::record::declare::row;

const SYNCHRONIZED: &str = "synchronize-panes";

/// tmux's parser takes quadratic time over one command's arguments, and overflows at 10,000.
const NAMES_PER_COMMAND: usize = 250;

/// The daemon answers nobody else during an invocation, so one presses no more keys than this.
const KEYS_PER_INVOCATION: usize = 10_000;

/// How long a busy program is given to read input that must come alone.
const TIME_TO_READ: Duration = Duration::from_secs(1);

row! {
    Keyboard {
        mode: Text = "pane_key_mode",
        extended_keys: Text = "extended-keys",
    }
}

row! {
    Prefix {
        name: Text = "prefix",
    }
}

impl Pane {
    /// Presses keys, in this pane only. tmux encodes each as the program has asked.
    ///
    /// A [pause](Input::after_escape) follows each Escape, so that the program does not take it and
    /// the next key for one key with Alt. Over 10,000 keys are sent 10,000 at a time. Only at those
    /// points can another sender's input get in between, or an error come after some have arrived.
    /// What would be [`PaneBusy`](Error::PaneBusy) is then an [`Io`](Error::Io) that says so.
    ///
    /// It reads first if a key depends on the pane's key mode, and takes more invocations in a
    /// synchronized window.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Exit, Key, NewSession};
    ///
    /// let program = NewSession::new().shell("read status; exit $status");
    /// let pane = server.new_session(program.keep_on_exit())?.pane;
    /// pane.send_keys([Key::Char('7'), Key::Enter])?;
    /// assert_eq!(pane.wait_for_exit(patience)?, Exit::Code(7));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text), and [`InvalidInput`](Error::InvalidInput) for a key that
    /// an ordinary terminal has no bytes for, such as `S-Enter`, unless `extended-keys` is on and
    /// the program has asked for such keys. Before 3.5 tmux does not say what the program has
    /// asked for, so the option alone decides.
    #[doc(alias = "send-keys")]
    pub fn send_keys(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        self.send(keys.into_iter().fold(Input::new(), Input::key))
    }

    /// Types text and presses keys, in the order given, as [`send_keys`](Self::send_keys) presses
    /// keys. Each byte of text counts as one key. All of it is checked before any is sent.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Input, Key, NewSession};
    ///
    /// let program = NewSession::new().shell("read name; echo Hello, $name.; read more");
    /// let pane = server.new_session(program)?.pane;
    /// pane.send(Input::new().text("Zoe").key(Key::Backspace).text("ë").key(Key::Enter))?;
    /// pane.wait_for_text("Hello, Zoë.", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_keys`](Self::send_keys).
    pub fn send(&self, input: Input) -> Result<()> {
        self.operate_longer(longest_pauses(&input), |pane| {
            if input.strokes.is_empty() {
                return pane.send_bytes(&[]);
            }
            let encoding = if input.strokes.iter().all(Stroke::suits_any_encoding) {
                None
            } else {
                Some(pane.encoding()?)
            };
            let names = |stroke: &Stroke| stroke.names(encoding.unwrap_or(Encoding::Ordinary));
            input
                .strokes
                .iter()
                .try_for_each(|stroke| names(stroke).map(drop))?;
            pane.check_length(longest_line_of(&input.strokes))?;

            let send = |strokes: &[Stroke]| {
                let mut commands = Vec::new();
                for alike in strokes.chunk_by(|one, other| one.flags() == other.flags()) {
                    let names = alike.iter().map(names).collect::<Result<Vec<_>>>()?;
                    commands.extend(pane.key_commands(alike[0].flags(), &names.concat())?);
                }
                pane.press(commands, encoding)?;
                match strokes.last() {
                    Some(Stroke::Key(Key::Escape)) => pane.let_input_settle(input.after_escape),
                    _ => Ok(()),
                }
            };
            let mut parts = input
                .bursts()
                .flat_map(|burst| burst.chunks(KEYS_PER_INVOCATION));
            parts.next().map_or(Ok(()), send)?;
            parts.try_for_each(send).map_err(after_some_input)
        })
    }

    /// Waits until the program has read its input, and for `pause` more, so that it can tell that
    /// nothing came with it.
    pub(crate) fn let_input_settle(&self, pause: Duration) -> Result<()> {
        if pause.is_zero() {
            return Ok(());
        }
        let is_unread = || matches!(self.terminal(), Ok(Some(terminal)) if terminal.unread);
        Pace::new(self.daemon.deadline(TIME_TO_READ)).until(|| !is_unread());
        let pause = self.daemon.deadline(pause);
        pause.sleep();
        if pause.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Presses tmux's prefix key, for a tmux that runs inside the pane.
    ///
    /// It reads that key before it presses it.
    ///
    /// # Errors
    /// As [`send_keys`](Self::send_keys), and [`InvalidInput`](Error::InvalidInput) if the option
    /// `prefix` is `None`.
    #[doc(alias = "send-prefix")]
    pub fn send_prefix(&self) -> Result<()> {
        self.operate(|pane| {
            // tmux's own `send-prefix` drops a key that it cannot encode, and from 3.7 fails for as
            // long as the latest client is read-only.
            let name = pane.read::<Prefix>()?.name.to_string();
            if name == "None" {
                return Err(Error::invalid("prefix key", "the option `prefix` is None"));
            }
            match name.parse() {
                // A terminal sends another key's bytes for these, and the inner tmux expects that.
                // What `Key` cannot name is a key of the keypad.
                Ok(Key::Ctrl('2' | '6' | '-' | '/' | '{'..='~')) | Err(_) => {
                    pane.press(pane.key_commands(&[], &[name])?, None)
                }
                Ok(key) => pane.send_keys([key]),
            }
        })
    }

    fn encoding(&self) -> Result<Encoding> {
        let keyboard: Keyboard = self.read()?;
        if !self.daemon.has(Since::KEY_MODE_REPORTED)? {
            return Ok(match keyboard.extended_keys.as_bytes() {
                b"on" | b"always" => Encoding::SpelledOut,
                _ => Encoding::Ordinary,
            });
        }
        let is_reported =
            |encoding: &Encoding| mode_name(*encoding).is_some_and(|name| keyboard.mode == name);
        let extended = [Encoding::Extended, Encoding::PartlyExtended];
        let reported = extended.into_iter().find(is_reported);
        Ok(reported.unwrap_or(Encoding::Ordinary))
    }

    /// Refuses a pane whose program has left the encoding that the keys were chosen for.
    fn refuse_other_encoding(&self, encoding: Encoding) -> Option<Guard<'_>> {
        let changed = variable("pane_key_mode").differs_from(plain(mode_name(encoding)?));
        let busy = || self.busy("its program has just changed how it takes keys");
        Some(refuse_if(changed, busy).on(self.target()))
    }

    /// The commands that press the keys that tmux knows by `names`.
    fn key_commands(&self, flags: &[&str], names: &[String]) -> Result<Vec<Command>> {
        let send = self.send_keys_command()?.args(flags).arg("--");
        let commands = names.chunks(NAMES_PER_COMMAND);
        Ok(commands.map(|names| send.clone().args(names)).collect())
    }

    /// Runs `commands`, which press keys, in one invocation.
    fn press(&self, commands: Vec<Command>, encoding: Option<Encoding>) -> Result<()> {
        let other_encoding = encoding.and_then(|encoding| self.refuse_other_encoding(encoding));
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
            .guard(other_encoding.clone())
            .then_all(commands.clone())
            .try_run();
        self.explained(match pressed {
            Err(Failure::Blocked(Obstacle::Synchronized, _)) => {
                self.press_alone(commands, other_encoding)
            }
            pressed => pressed,
        })
        .map_err(Failure::into_error)
    }

    /// Turns `synchronize-panes` off for this pane and back on within one invocation, so that
    /// nobody sees it off.
    fn press_alone(&self, keys: Vec<Command>, guard: Option<Guard<'_>>) -> Result<(), Failure> {
        let set = |arguments: [&str; 2]| self.command("set-option").arg("-p").args(arguments);
        let restore = match self.options().get_local::<bool>(SYNCHRONIZED)? {
            Some(true) => set([SYNCHRONIZED, "on"]),
            Some(false) => set([SYNCHRONIZED, "off"]),
            None => set(["-u", SYNCHRONIZED]),
        };
        let pressed = self
            .call()
            .guard(self.refuse_blocked())
            .guard(guard)
            .support(set([SYNCHRONIZED, "off"]))
            .then_all(keys)
            .support(restore.clone())
            .try_run();
        if pressed.is_err() {
            // The first error is the one to report.
            let _ = self.daemon.tidying().run(restore);
        }
        pressed
    }
}

/// What `pane_key_mode` says for an encoding in which tmux itself writes extended keys.
fn mode_name(encoding: Encoding) -> Option<&'static str> {
    match encoding {
        Encoding::PartlyExtended => Some("Ext 1"),
        Encoding::Extended => Some("Ext 2"),
        Encoding::Ordinary | Encoding::SpelledOut => None,
    }
}

/// The error of input that has arrived in part. `PaneBusy` would invite another try, which would
/// send that part twice.
pub(crate) fn after_some_input(error: Error) -> Error {
    match error {
        Error::PaneBusy { .. } => {
            let cause = format!("only some of it has arrived, since {error}");
            Error::io("send all of the input", io::Error::other(cause))
        }
        error => error,
    }
}

/// The most time that the pauses after the Escapes of `input` can take.
fn longest_pauses(input: &Input) -> Duration {
    let bursts = u32::try_from(input.bursts().count()).unwrap_or(u32::MAX);
    match input.after_escape {
        Duration::ZERO => Duration::ZERO,
        pause => pause.saturating_add(TIME_TO_READ).saturating_mul(bursts),
    }
}
