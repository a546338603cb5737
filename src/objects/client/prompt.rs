//! Asking a question in a client's status line.

use std::ffi::OsStr;
use std::time::Duration;

use super::Client;
use super::dialog::{after_a_space, answer_in, store_while_set};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::{Command, Operate, escape, format, unique};
use crate::objects::expand::take_variables;

/// What tmux replaces, in a prompt's command, with the quoted text that was typed.
const TYPED: &str = "%%%";

/// The same, where tmux goes over the command twice. Only the second pass replaces this.
const TYPED_IN_TWO_PASSES: &str = "%2%";

/// What it replaces with that text as it is, but only if it has parsed the command first.
const TYPED_AFTER_PARSING: &str = "%1";

impl Client {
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
}

/// Builds the command that sets a hidden variable, without its value.
fn set(variable: &str) -> Command {
    let set = Command::new("set-environment").args(["-g", "-h", variable]);
    set.unaliased()
}
