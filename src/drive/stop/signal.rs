//! Signalling the job in front.

use std::time::Duration;

use super::tracker::{Tracker, send};
use super::tree::{Tree, is_wrapper};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::Operate;
use crate::host::{Delivery, Recipient, Signal};
use crate::objects::pane::Pane;
use crate::objects::spawn::held;

/// How long a terminal may have nobody in front, as it does between a job's end and the prompt.
const HANDOVER_TIME: Duration = Duration::from_secs(2);

impl Pane {
    /// Sends `signal` to the job in front, which is the process group that would get Ctrl-C. At a
    /// prompt that is the shell. `Ok` means that the signal was delivered.
    ///
    /// Unlike a key, it arrives whatever mode the pane or its terminal is in. tmux at once
    /// continues the process that it started in a pane, so [`Signal::Stop`] lasts only for others.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{NewSession, Signal};
    ///
    /// let program = "trap 'echo reloaded' USR1; echo ready; while :; do sleep 0.1; done";
    /// let pane = server.new_session(NewSession::new().shell(program))?.pane;
    /// pane.wait_for_text("ready", patience)?;
    /// pane.signal(Signal::User1)?;
    /// pane.wait_for_text("reloaded", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and:
    /// - [`Protected`](Error::Protected) if the pane is protected or the caller is in that job;
    /// - [`PaneDead`](Error::PaneDead) if the pane's program has ended;
    /// - [`PaneBusy`](Error::PaneBusy) if the pane is held or no job is in front;
    /// - [`Io`](Error::Io) if processes cannot be listed, or if the job may not be signalled.
    pub fn signal(&self, signal: Signal) -> Result<()> {
        self.operate(|pane| signal_the_front(pane, signal))
    }
}

fn signal_the_front(pane: &Pane, signal: Signal) -> Result<()> {
    let call = pane.harmful()?.guard(held::refuse(pane));
    let mut pace = Pace::new(pane.deadline(HANDOVER_TIME));
    loop {
        let tracker = Tracker::of(pane, &call)?;
        if tracker.was_dead || tracker.tree.first().is_none() {
            return Err(pane.dead(Text::default()));
        }
        tracker.refuse_caller(tracker.tree.in_front())?;

        let mut sent = send(pane, &batch(&tracker.tree, signal))?;
        sent.retain(|delivery| !matches!(delivery, Delivery::Gone));
        if sent.iter().any(|it| matches!(it, Delivery::Delivered)) {
            return Ok(());
        }
        if let Some(Delivery::Refused(error)) = sent.pop() {
            return Err(Error::io(format!("signal the job in pane {pane}"), error));
        }
        if !pace.pause() {
            let nobody = pane.busy("no job is in front on its terminal");
            return Err(pace.deadline.unless_cancelled(nobody));
        }
    }
}

/// What to send, which is nothing while no program is in front.
fn batch(tree: &Tree, signal: Signal) -> Vec<(Recipient, Signal)> {
    let mut programs = tree.in_front().filter(|entry| !is_wrapper(entry));
    // A wrapper outlasts the other signals, and must see `SIGINT` to report it.
    let harms_a_wrapper = matches!(signal, Signal::Hangup | Signal::Kill | Signal::Stop);
    if harms_a_wrapper && tree.in_front().any(is_wrapper) {
        let to_each = programs.map(|entry| (Recipient::Process(entry.id), signal));
        return to_each.collect();
    }
    let group = programs.next().map(|entry| Recipient::Group(entry.group));
    Vec::from_iter(group.map(|group| (group, signal)))
}
