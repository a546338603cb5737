//! Keeping a pane open just long enough to read how its program ended.
//!
//! The pane's own `remain-on-exit` is saved in a pane option meanwhile. So callers that overlap
//! restore the same value, and a later one tidies up after one that was killed.

use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::Command;
use crate::command::format::{plain, variable};
use crate::objects::pane::Pane;
use crate::objects::quirks;
use crate::record::declare::row;

const REMAIN: &str = "remain-on-exit";
const SAVED: &str = "@tmuxkit-remain-on-exit";
/// What is saved for a pane that has no value of its own.
const INHERITED: &str = "inherited";

row! {
    Kept {
        saved: Option<Text> = "@tmuxkit-remain-on-exit",
    }
}

/// Makes `pane` remain when its program ends.
pub(super) fn keep(pane: &Pane) -> Result<()> {
    let own: Option<String> = pane.options().get_local(REMAIN)?;
    let commands = [
        set(pane, SAVED, own.as_deref().unwrap_or(INHERITED)),
        set(pane, REMAIN, "on"),
    ];
    let may_close = variable(REMAIN)
        .equals("off")
        .or(variable(REMAIN).matches("failed*"));
    let is_due = may_close.and(variable(SAVED).equals(""));
    let keep = Command::when(Some(&pane.target()), is_due, &commands)?;
    pane.call().require(&pane.target()).then(keep).run()
}

/// Undoes [`keep`], and closes the pane if tmux would have.
pub(super) fn restore(pane: &Pane) -> Result<()> {
    let Some(saved) = pane.read::<Kept>()?.saved else {
        return Ok(());
    };
    let put_back = match saved.to_string().as_str() {
        INHERITED => unset(pane, REMAIN),
        own => set(pane, REMAIN, own),
    };
    let succeeded = variable("pane_dead_status").equals(plain(0));
    let closes = variable(REMAIN)
        .equals("off")
        .or(variable(REMAIN).matches("failed*").and(succeeded));
    let call = pane.call().then(put_back).then(unset(pane, SAVED));
    pane.kill_if(call, quirks::is_dead().and(closes))?.run()
}

fn set(pane: &Pane, name: &str, value: &str) -> Command {
    pane.command("set-option").args(["-p", name, value])
}

fn unset(pane: &Pane, name: &str) -> Command {
    pane.command("set-option").args(["-pu", name])
}
