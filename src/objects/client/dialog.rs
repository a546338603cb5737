//! Asking the person at a client, and waiting for the answer.
//!
//! A dialog's own command only sets a hidden variable, which is then read and removed. So what the
//! person types is never run.
//!
//! tmux runs a menu's command after whatever else the client is waiting for, and that may be this
//! very process, as the job of a key. So those variables are set while the command is parsed.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use super::Client;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::release::Since;
use crate::base::text::{Text, digits};
use crate::command::format::{self, any_pane, any_session, any_window};
use crate::command::{Call, Claim, Command, Operate, escape, refuse_if, unique};
use crate::host::Entry;
use crate::objects::expand::{exact, take_variables};

/// How many of a menu's items get a digit as their key.
const NUMBERED_ITEMS: usize = 9;

/// The keys that dismiss a menu.
const DISMISSING_KEYS: [&str; 4] = ["q", "Escape", "C-c", "C-g"];

/// What a menu's variable holds until there is an answer.
const OPEN: &str = "open";

/// What tmux replaces, in a prompt's command, with the quoted text that was typed.
const TYPED: &str = "%%%";

/// The same, where tmux goes over the command twice. Only the second pass replaces this.
const TYPED_IN_TWO_PASSES: &str = "%2%";

/// What it replaces with that text as it is, but only if it has parsed the command first.
const TYPED_AFTER_PARSING: &str = "%1";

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
    /// This and the other dialogs work from a pane, from a key's job and from a hook. A program in a
    /// popup cannot open one on the same client.
    ///
    /// From tmux 3.8 every client of the window sees the menu, and tmux does not tell when it
    /// closes, so this keeps asking. There it has a `Cancel` item for each key that dismisses it, and
    /// a menu that ends in any other way, or does not fit, gives `WaitTimedOut`.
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
    /// [`InvalidInput`](Error::InvalidInput) for no items, or from inside a popup.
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
            let call = client.dialog_call()?.timeout(timeout);
            let call = call
                .support(client.close_command())
                .support(mark_open)
                .then(show);
            let taken = if returns_at_once {
                (call
                    .run()
                    .and_then(|()| client.wait_for_choice(&variable, deadline)))
                .and_then(|()| take_variables(client.daemon.tidying().call(), [&variable]))
            } else {
                take_variables(call, [&variable])
            };
            let [choice] = taken.map_err(|error| client.given_up(error, [&variable]))?;
            Ok(answer_in(&choice).and_then(|index| digits(index.as_bytes())))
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
    /// open; [`InvalidInput`](Error::InvalidInput) while another is open, or from inside a popup;
    /// [`Unsupported`](Error::Unsupported) on 3.2a.
    #[doc(alias = "command-prompt")]
    pub fn prompt(&self, question: impl AsRef<OsStr>, timeout: Duration) -> Result<Option<Text>> {
        self.ask("command-prompt", question.as_ref(), true, timeout)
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
        let answer = self.ask("confirm-before", question.as_ref(), false, timeout)?;
        Ok(answer.is_some())
    }

    /// Asks `question` with the tmux command `command`. The result is `None` unless it is accepted.
    fn ask(
        &self,
        command: &str,
        question: &OsStr,
        takes_text: bool,
        timeout: Duration,
    ) -> Result<Option<Text>> {
        self.operate_waiting(timeout, |client, _| {
            client.daemon.require(Since::PROMPT_ANSWER)?;
            let names = [(); 3].map(|()| unique());
            let names @ [variable, unquoted, waited] = names.each_ref().map(String::as_str);
            // The question goes by way of the variable too: a comma in it would make two prompts.
            let hold_question = Command::new("set-environment")
                .args(["-g", "-h", "--", variable])
                .arg(after_a_space(&escape::drawn(question)));
            let answer = match (takes_text, client.daemon.has(Since::ANSWERS_ONCE)?) {
                (false, _) => "",
                (true, true) => TYPED,
                (true, false) => TYPED_IN_TWO_PASSES,
            };
            let mut record = format!("{} \"={answer}\"", escape::script([&set(variable)])?);
            if takes_text && client.daemon.has(Since::LATE_ANSWERS)? {
                let as_it_is = set(unquoted).arg(TYPED_AFTER_PARSING);
                record = format!("{record} ; {}", escape::script([&as_it_is])?);
            }
            let ask = client
                .command(command, "-t")
                .arg("-p")
                .arg(format::variable_without(variable, "^ "))
                .arg(record);
            // With another prompt open, tmux goes straight on. A timer shows whether it waited.
            let later = Command::new("run-shell")
                .args(["-b", "-d", "0", "-C"])
                .arg(store_while_set(variable, waited, ""));

            let call = client.dialog_call()?.timeout(timeout);
            let taken = take_variables(call.support(hold_question).support(later).then(ask), names);
            let [answer, unquoted, waited] =
                taken.map_err(|error| client.given_up(error, names))?;
            if waited.is_empty() {
                return Err(Error::invalid("client", "another prompt is open on it"));
            }
            let was_replaced = !unquoted.is_empty() && unquoted != TYPED_AFTER_PARSING.as_bytes();
            Ok(if was_replaced {
                Some(unquoted.into())
            } else {
                answer_in(&answer)
            })
        })
    }

    /// Starts a call that shows a dialog. It is refused if this process runs in a popup that may be
    /// on this client: a menu would close that popup, and a prompt would get none of the keys.
    pub(super) fn dialog_call(&self) -> Result<Call<'_>> {
        let (call, host) = (self.call()?, self.daemon.host());
        let Ok(clues) = host.caller_clues_on(self.daemon.socket()) else {
            return Ok(call);
        };
        let own = clues.told.and_then(|told| told.client);
        if own.is_some_and(|own| !self.is_called(&own)) {
            return Ok(call);
        }
        // What the daemon starts on a terminal of its own is in a pane or in a popup.
        let has_terminal =
            |root: &Entry| root.session == Some(root.id.pid) && root.terminal.is_some();
        let Some(root) = host.caller_root(self.daemon.pid()).filter(has_terminal) else {
            return Ok(call);
        };
        let is_a_pane = any_session(any_window(any_pane(Claim::is_above(&[root.id.pid]))));
        let in_a_popup = || {
            let reason = "this process runs in a popup, and a client shows one dialog at a time; \
                          ask on the popup's own terminal, \
                          or start the tool with `Command::program` or `run-shell -b`";
            Error::invalid("client", reason)
        };
        Ok(call.guard(refuse_if(is_a_pane.choose(0, 1), in_a_popup)))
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

    /// Removes the variables of a dialog that has failed, and returns the error to report.
    fn given_up<const N: usize>(&self, error: Error, variables: [&str; N]) -> Error {
        if !error.is_unsent() {
            // The first error is the one to report.
            let _ = take_variables(self.daemon.tidying().call(), variables);
        }
        self.unanswered(error)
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

/// The answer that a variable holds, after a `=` that shows that there is one.
fn answer_in(value: &[u8]) -> Option<Text> {
    value.strip_prefix(b"=").map(Text::from)
}

/// Builds the command that sets a hidden variable, without its value.
fn set(variable: &str) -> Command {
    let set = Command::new("set-environment").args(["-g", "-h", variable]);
    set.unaliased()
}

/// Builds a script that records `answer` in `variable` as soon as it is parsed, unless the variable
/// `open` has been removed. It is escaped, because tmux first expands it as a format.
fn store_while_set(open: &str, variable: &str, answer: &str) -> OsString {
    escape::literal(format!(
        "%if #{{{open}}}\n%hidden {variable}=={answer}\n%endif\n"
    ))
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
        store_while_set(variable, variable, &index.to_string()),
    ]
}

/// Builds a menu item that records, when `key` is pressed, that nothing was chosen.
fn cancel_item(key: &str, variable: &str) -> [OsString; 3] {
    [
        " Cancel".into(),
        key.into(),
        store_while_set(variable, variable, ""),
    ]
}

fn after_a_space(text: &OsStr) -> OsString {
    OsString::from_iter([OsStr::new(" "), text])
}
