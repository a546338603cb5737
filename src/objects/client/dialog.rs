//! Asking the person at a client, and waiting for the answer.
//!
//! A dialog's own command only sets a hidden variable, which is then read and removed. So what the
//! person types is never run.

use std::ffi::{OsStr, OsString};

use std::time::Duration;

use super::Client;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::{Text, digits};
use crate::command::{Command, Verdict, escape, format, refuse_if, unique};
use crate::objects::expand::take_variable;
use crate::objects::pane::Size;
use crate::objects::program::{Program, program_options};
use crate::transport::Reply;

/// A program in a box over a client's screen; see [`Client::popup`]. By default it is a shell.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Popup {
    title: Option<OsString>,
    size: Option<(Size, Size)>,
    program: Program,
}

impl Popup {
    /// A shell in a box of half the screen.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// The title in its border.
    #[must_use]
    pub fn title(self, title: impl AsRef<OsStr>) -> Self {
        Self {
            title: Some(title.as_ref().into()),
            ..self
        }
    }

    /// Its width and height, border included.
    #[must_use]
    pub fn size(self, width: Size, height: Size) -> Self {
        Self {
            size: Some((width, height)),
            ..self
        }
    }
}

program_options!(Popup);

/// Text that tmux expands as a format and then draws.
fn label(text: &OsStr) -> OsString {
    escape::literal(escape::drawn(text))
}

impl Client {
    /// Runs a program in a popup until it ends, and returns its exit status.
    ///
    /// # Errors
    /// The [usual errors](Error); [`WaitTimedOut`](Error::WaitTimedOut), which leaves the popup open;
    /// [`Unsupported`](Error::Unsupported) on 3.2a for a title or an environment.
    #[doc(alias = "display-popup")]
    pub fn popup(&self, popup: Popup, timeout: Duration) -> Result<i32> {
        let Popup {
            title,
            size,
            program,
        } = popup;
        if title.is_some() || !program.env.is_empty() {
            self.daemon.require(Since::POPUP_DETAILS)?;
        }
        let mut command = self
            .command("display-popup", "-c")
            .arg("-E")
            .opt("-T", title.as_deref().map(label));
        if let Some((width, height)) = size {
            command = command.args(["-w", &width.argument()?, "-h", &height.argument()?]);
        }
        let command = program.finish(
            command.opt(
                "-d",
                program
                    .checked_dir(self.daemon.host())?
                    .map(escape::literal),
            ),
        )?;
        // With another popup or a menu open, tmux would do nothing and report success.
        let call = self
            .call()?
            .timeout(timeout)
            .support(self.command("display-popup", "-c").arg("-C"))
            .then(command);
        call.finish(status_unless_refused)
            .map_err(|error| self.unanswered(error))
    }

    /// Closes the popup or menu that is open on it, if any.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn close_popup(&self) -> Result<()> {
        self.call()?
            .then(self.command("display-popup", "-c").arg("-C"))
            .run()
    }

    /// Shows a menu, and returns the position of the chosen item, or `None` if it is dismissed or
    /// does not fit the screen. The keys `1` to `9` choose the first nine.
    ///
    /// # Errors
    /// The [usual errors](Error), [`WaitTimedOut`](Error::WaitTimedOut), and
    /// [`InvalidInput`](Error::InvalidInput) for no items.
    #[doc(alias = "display-menu")]
    pub fn menu(
        &self,
        title: impl AsRef<OsStr>,
        items: impl IntoIterator<Item = impl AsRef<OsStr>>,
        timeout: Duration,
    ) -> Result<Option<usize>> {
        let (variable, mut words) = (unique(), Vec::<OsString>::new());
        for (index, item) in items.into_iter().enumerate() {
            // The space keeps an item from being empty or starting with `-`, which tmux reads as a
            // separator and as disabled.
            let key = if index < 9 {
                (index + 1).to_string()
            } else {
                String::new()
            };
            words.extend([
                [" ".into(), label(item.as_ref())].into_iter().collect(),
                key.into(),
                store_while_open(&variable, index),
            ]);
        }
        if words.is_empty() {
            return Err(Error::invalid("menu", "it has no items"));
        }
        let command = self
            .command("display-menu", "-c")
            .arg("-T")
            .arg(label(title.as_ref()))
            .arg("--")
            .args(words);
        let call = self
            .call()?
            .timeout(timeout)
            .support(self.command("display-popup", "-c").arg("-C"));
        // A choice made after a timeout finds the variable gone, and stores nothing.
        let shown = call
            .support(Command::new("set-environment").args(["-g", "-h", &variable, "open"]))
            .then(command)
            .run();
        let answer = self.answer(&variable);
        Ok(shown
            .map_err(|error| self.unanswered(error))
            .and(answer)?
            .and_then(|index| digits(index.as_bytes())))
    }

    /// Asks for a line of text in the status line. `None` if the prompt is dismissed.
    ///
    /// # Errors
    /// The [usual errors](Error), [`WaitTimedOut`](Error::WaitTimedOut), which leaves the prompt open;
    /// [`InvalidInput`](Error::InvalidInput) while another is open; [`Unsupported`](Error::Unsupported) on 3.2a.
    #[doc(alias = "command-prompt")]
    pub fn prompt(&self, question: impl AsRef<OsStr>, timeout: Duration) -> Result<Option<Text>> {
        self.ask("command-prompt", question.as_ref(), "%%%", timeout)
    }

    /// Asks a question in the status line. True if the answer is `y`.
    ///
    /// # Errors
    /// As [`prompt`](Self::prompt).
    #[doc(alias = "confirm-before")]
    pub fn confirm(&self, question: impl AsRef<OsStr>, timeout: Duration) -> Result<bool> {
        Ok(self
            .ask("confirm-before", question.as_ref(), "", timeout)?
            .is_some())
    }

    fn ask(
        &self,
        command: &str,
        question: &OsStr,
        answer: &str,
        timeout: Duration,
    ) -> Result<Option<Text>> {
        self.daemon.require(Since::PROMPT_ANSWER)?;
        // The question goes by way of the variable too: a comma in it would make two prompts.
        let variable = unique();
        let hold = Command::new("set-environment")
            .args(["-g", "-h", "--", &variable])
            .arg(
                [OsStr::new(" "), &escape::drawn(question)]
                    .into_iter()
                    .collect::<OsString>(),
            );
        let ask = self
            .command(command, "-t")
            .arg("-p")
            .arg(format::variable_without(&variable, "^ "))
            .arg(store(&variable, answer));
        // With another prompt open, tmux goes straight on. A background job shows whether it waited.
        let waited = unique();
        let later = Command::new("run-shell").args(["-b", "-d", "0", "-C", &store(&waited, "")]);
        // Saying no gives a status of 1 and no message.
        let call = self
            .call()?
            .timeout(timeout)
            .support(hold)
            .support(later)
            .then(ask);
        let went_straight_on = format::variable(&waited).differs_from("=");
        let call = call.guard(refuse_if(went_straight_on, || {
            Error::invalid("client", "another prompt is open on it")
        }));
        let asked = call.finish(status_unless_refused);
        self.answer(&waited)?;
        let answer = self.answer(&variable);
        asked.map_err(|error| self.unanswered(error)).and(answer)
    }

    fn answer(&self, variable: &str) -> Result<Option<Text>> {
        Ok(take_variable(self.daemon.call(), variable)?
            .strip_prefix(b"=")
            .map(Text::from))
    }

    fn unanswered(&self, error: Error) -> Error {
        match error {
            Error::Timeout { after, .. } => Error::waited(
                format!("an answer at client {self}"),
                after,
                Text::default(),
            ),
            error => error,
        }
    }
}

/// A dialog's answer can be any status, so only a complaint shows that tmux refused it.
fn status_unless_refused(reply: &mut Reply) -> Verdict<i32> {
    if reply.stderr.is_empty() {
        Verdict::Done(reply.status)
    } else {
        Verdict::Refused
    }
}

/// The command that records an answer. In a prompt tmux puts what was typed, quoted, for `%%%`.
fn store(variable: &str, answer: &str) -> String {
    format!("set-environment -g -h {variable} \"={answer}\"")
}

/// A menu item's command, which records `index` unless the variable has been removed.
fn store_while_open(variable: &str, index: usize) -> OsString {
    let mut command = OsString::from("if-shell -F '");
    // The condition is escaped, because tmux expands an item's command as it shows the menu.
    command.push(escape::literal(format::variable(variable)));
    command.push(format!("' '{}'", store(variable, &index.to_string())));
    command
}
