//! Having the person at a client choose from a menu.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use super::Client;
use super::dialog::{after_a_space, answer_in, label, store_while_set};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::release::Since;
use crate::base::text::digits;
use crate::command::{Call, Command, Operate, format, unique};
use crate::objects::expand::{exact, take_variables};

/// How many of a menu's items get a digit as their key.
const NUMBERED_ITEMS: usize = 9;

/// The keys that dismiss a menu.
const DISMISSING_KEYS: [&str; 4] = ["q", "Escape", "C-c", "C-g"];

/// What a menu's variable holds until there is an answer.
const OPEN: &str = "open";

impl Client {
    /// Shows a menu on the client, and returns the position of the chosen item, counted from 0.
    ///
    /// The result is `None` if the menu is dismissed or does not fit the screen. The keys `1` to
    /// `9` choose the first nine items. Any popup or menu that is already open is closed first.
    ///
    /// This and the other dialogs work from a pane, from a key's job and from a hook. A program in
    /// a popup cannot open one on the same client.
    ///
    /// From tmux 3.8 every client of the window sees the menu, and tmux does not tell when it
    /// closes, so this keeps asking. There it has a `Cancel` item for each key that dismisses it,
    /// and a menu that ends in any other way, or does not fit, gives `WaitTimedOut`.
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
            let taken = match returns_at_once {
                true => client.poll_menu(call, &variable, deadline),
                false => take_variables(call, [&variable]),
            };
            let [choice] = taken.map_err(|error| client.given_up(error, [&variable]))?;
            Ok(answer_in(&choice).and_then(|index| digits(index.as_bytes())))
        })
    }

    /// Opens a menu that tmux does not wait for, and takes `variable` once an item has set it.
    fn poll_menu(
        &self,
        open: Call<'_>,
        variable: &str,
        deadline: Deadline,
    ) -> Result<[Vec<u8>; 1]> {
        open.run()?;
        let state = format::variable(variable);
        // This also ends the wait if the client has gone.
        let is_open = || Ok(exact(self.call()?, None, state.as_ref())? == OPEN);
        let closed = Pace::new(deadline).find(|| is_open().map(|open| (!open).then_some(())))?;
        closed.ok_or_else(|| deadline.unless_cancelled(self.no_answer(deadline.timeout())))?;
        take_variables(self.daemon.tidying().call(), [variable])
    }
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
