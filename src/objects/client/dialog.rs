//! Asking the person at a client, and waiting for the answer.
//!
//! A dialog's own command only sets a hidden variable, which is then read and removed. So what the
//! person types is never run.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use bstr::ByteSlice;

use super::Client;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::release::Since;
use crate::base::text::{Text, digits};
use crate::command::{Command, Operate, escape, format, refuse_if, unique};
use crate::objects::expand::{exact, take_variable};

/// How many of a menu's items get a digit as their key.
const NUMBERED_ITEMS: usize = 9;

/// The keys that dismiss a menu.
const DISMISSING_KEYS: [&str; 4] = ["q", "Escape", "C-c", "C-g"];

/// What a menu's variable holds until there is an answer.
const OPEN: &str = "open";

/// What tmux replaces, in a prompt's command, with the quoted text that was typed.
const TYPED: &str = "%%%";

/// Escapes text that tmux expands as a format and then draws.
pub(super) fn label(text: &OsStr) -> OsString {
    escape::literal(escape::drawn(text))
}

impl Client {
    /// Shows a menu on the client, and returns the position of the chosen item, counted from 0.
    ///
    /// The result is `None` if the menu is dismissed or does not fit the screen. The keys `1` to
    /// `9` choose the first nine items. Any popup or menu that is already open is closed first.
    ///
    /// From tmux 3.8 every client of the window sees the menu, and tmux does not tell when it
    /// closes. There it has a `Cancel` item for each key that dismisses it, and a menu that ends in
    /// any other way, or does not fit, gives `WaitTimedOut`.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!("staging" => "2")]
    /// // The person presses 2.
    /// let choice = client.menu("Deploy to", ["staging", "production"], patience)?;
    /// assert_eq!(choice, Some(1));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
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
        self.operate_waiting(timeout, |client, deadline| {
            let variable = unique();
            let mut words = Vec::new();
            for (index, item) in items.into_iter().enumerate() {
                words.extend(menu_item(item.as_ref(), index, &variable));
            }
            if words.is_empty() {
                return Err(Error::invalid("menu", "it has no items"));
            }
            let mut show = client.command("display-menu", "-c");
            let returns_at_once = client.daemon.has(Since::WINDOW_MENUS)?;
            if returns_at_once {
                show = show.args(["-t", &client.info()?.pane.target()]);
                words.extend(
                    DISMISSING_KEYS
                        .into_iter()
                        .flat_map(|key| cancel_item(key, &variable)),
                );
            }
            let show = show
                .arg("-T")
                .arg(label(title.as_ref()))
                .arg("--")
                .args(words);
            // A choice made after a timeout finds the variable gone, and stores nothing.
            let mark_open = Command::new("set-environment").args(["-g", "-h", &variable, OPEN]);
            let mut shown = client
                .call()?
                .timeout(timeout)
                .support(client.close_command())
                .support(mark_open)
                .then(show)
                .run();
            if returns_at_once && shown.is_ok() {
                shown = client.wait_for_choice(&variable, deadline);
            }
            // The variable must be removed even if the menu failed.
            let answer = client.take_answer(&variable);
            shown.map_err(|error| client.unanswered(error))?;
            Ok(answer?.and_then(|index| digits(index.as_bytes())))
        })
    }

    /// Asks for a line of text in the client's status line, and returns what was typed. The result
    /// is `None` if the prompt is dismissed.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!("New name?" => "logs\r")]
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// // The person types `logs`, and presses Enter.
    /// if let Some(name) = client.prompt("New name?", patience)? {
    ///     work.window.rename(name)?;
    /// }
    /// assert_eq!(work.window.info()?.name, "logs");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`WaitTimedOut`](Error::WaitTimedOut), which leaves the prompt
    /// open; [`InvalidInput`](Error::InvalidInput) while another is open;
    /// [`Unsupported`](Error::Unsupported) on 3.2a.
    #[doc(alias = "command-prompt")]
    pub fn prompt(&self, question: impl AsRef<OsStr>, timeout: Duration) -> Result<Option<Text>> {
        self.ask("command-prompt", question.as_ref(), TYPED, timeout)
    }

    /// Asks a question in the client's status line, and returns whether the answer is `y`.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!("(y/n)" => "y")]
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// // The person presses y.
    /// assert!(client.confirm("Close this window? (y/n)", patience)?);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`prompt`](Self::prompt).
    #[doc(alias = "confirm-before")]
    pub fn confirm(&self, question: impl AsRef<OsStr>, timeout: Duration) -> Result<bool> {
        let answer = self.ask("confirm-before", question.as_ref(), "", timeout)?;
        Ok(answer.is_some())
    }

    /// Asks `question` with the tmux command `command`, which records `answer` if it is accepted.
    fn ask(
        &self,
        command: &str,
        question: &OsStr,
        answer: &str,
        timeout: Duration,
    ) -> Result<Option<Text>> {
        self.operate_waiting(timeout, |client, _| {
            client.daemon.require(Since::PROMPT_ANSWER)?;
            // The question goes by way of the variable too: a comma in it would make two prompts.
            let variable = unique();
            let hold_question = Command::new("set-environment")
                .args(["-g", "-h", "--", &variable])
                .arg(after_a_space(&escape::drawn(question)));
            let ask = client
                .command(command, "-t")
                .arg("-p")
                .arg(format::variable_without(&variable, "^ "))
                .arg(store(&variable, answer));

            // With another prompt open, tmux goes straight on. A background job shows whether it
            // waited.
            let waited = unique();
            let later =
                Command::new("run-shell").args(["-b", "-d", "0", "-C", &store(&waited, "")]);
            let went_straight_on = format::variable(&waited).differs_from("=");
            let already_open = refuse_if(went_straight_on, || {
                Error::invalid("client", "another prompt is open on it")
            });

            // Saying no gives a status of 1 and no message.
            let asked = client
                .call()?
                .timeout(timeout)
                .support(hold_question)
                .support(later)
                .then(ask)
                .guard(already_open)
                .reply();
            // The variables must be removed even if the prompt failed.
            client.take_answer(&waited)?;
            let answer = client.take_answer(&variable);
            asked.map_err(|error| client.unanswered(error))?;
            answer
        })
    }

    /// Waits until an item of the open menu has stored its answer in `variable`.
    fn wait_for_choice(&self, variable: &str, deadline: Deadline) -> Result<()> {
        let state = format::variable(variable);
        // This also ends the wait if the client has gone.
        let is_open = || Ok(exact(self.call()?, None, state.as_ref())? == OPEN);
        let closed = Pace::new(deadline).find(|| is_open().map(|open| (!open).then_some(())))?;
        closed.ok_or_else(|| deadline.unless_cancelled(self.no_answer(deadline.timeout())))
    }

    /// Builds the command that closes the client's popup or menu.
    pub(super) fn close_command(&self) -> Command {
        self.command("display-popup", "-c").arg("-C")
    }

    /// Removes `variable`, and returns the answer that [`store`] put in it, if there is one.
    fn take_answer(&self, variable: &str) -> Result<Option<Text>> {
        let value = take_variable(self.daemon.tidying().call(), variable)?;
        Ok(value.strip_prefix(b"=").map(Text::from))
    }

    /// Reports an invocation that timed out as a wait for the person that timed out.
    pub(super) fn unanswered(&self, error: Error) -> Error {
        match error {
            Error::Timeout { after, .. } => self.no_answer(after),
            error => error,
        }
    }

    fn no_answer(&self, after: Duration) -> Error {
        Error::waited(
            format!("an answer at client {self}"),
            after,
            Text::default(),
        )
    }
}

/// Builds the command that records an answer, after a `=` that shows that there is one.
fn store(variable: &str, answer: &str) -> String {
    let set = Command::new("set-environment").unaliased();
    let set = set.spelling().as_bstr();
    format!("{set} -g -h {variable} \"={answer}\"")
}

/// Builds a menu item's command, which records `answer` unless the variable has been removed.
fn store_while_open(variable: &str, answer: &str) -> OsString {
    let when = Command::new("if-shell").unaliased();
    let mut command = OsString::from(format!("{} -F '", when.spelling().as_bstr()));
    // The condition is escaped, because tmux expands an item's command as it shows the menu.
    command.push(escape::literal(format::variable(variable)));
    command.push(format!("' '{}'", store(variable, answer)));
    command
}

/// Builds the three arguments of a menu item: its name, its key and its command.
fn menu_item(text: &OsStr, index: usize, variable: &str) -> [OsString; 3] {
    // The space keeps an item from being empty or starting with `-`, which tmux reads as a
    // separator and as disabled.
    let name = after_a_space(&label(text));
    let key = if index < NUMBERED_ITEMS {
        (index + 1).to_string()
    } else {
        String::new()
    };
    [
        name,
        key.into(),
        store_while_open(variable, &index.to_string()),
    ]
}

/// Builds a menu item that records, when `key` is pressed, that nothing was chosen.
fn cancel_item(key: &str, variable: &str) -> [OsString; 3] {
    [" Cancel".into(), key.into(), store_while_open(variable, "")]
}

fn after_a_space(text: &OsStr) -> OsString {
    OsString::from_iter([OsStr::new(" "), text])
}
