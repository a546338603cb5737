//! Keeping the user's hooks out of what a call reads.
//!
//! An `after-*` hook runs right after its command and prints to the same client, so nothing of ours
//! can come between the two. Rows can be told from a hook's output by their tags, but a capture or
//! a list of options cannot. A call with such a command first asks whether it has a hook. If so,
//! the call is made again as the body of a hook of our own, because commands in a hook fire no
//! hooks.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use bstr::ByteSlice;

use super::format::{plain, variable};
use super::table::Trait::Unframed;
use super::{Command, escape, guard, unique};
use crate::base::error::Result;
use crate::base::release::Since;
use crate::base::version::Version;
use crate::transport::Reply;

/// The word that tmux complains of when a hook is found.
const HOOKED: &str = "tmuxkit-hooked";

/// The line that comes just before the output of the call's own commands.
const BEGIN: &str = "<tmuxkit-begin>";

/// The line before a probe that may fail. A client that printed nothing would seem to have lost its
/// daemon.
const TRYING: &str = "<tmuxkit-trying>";

/// The commands that go before `commands`, and find out whether a hook would print into their
/// output. There are none if that output has a frame.
///
/// Unless they are `careful`, they can [fail](have_failed_mutely) on 3.2a. If they are, they leak
/// on later releases.
pub(super) fn probes<'a>(
    commands: impl Iterator<Item = &'a Command> + Clone,
    version: Option<&Version>,
    careful: bool,
) -> Result<Vec<Command>> {
    // Hooks belong to sessions, so each target may have others.
    let mut targets = Vec::new();
    for command in commands.clone().filter(|command| command.has(Unframed)) {
        if !targets.contains(&command.target()) {
            targets.push(command.target());
        }
    }
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    // What the hook of a row beside such a command prints would have no frame either.
    let fired = commands.filter(|command| command.has(Unframed) || command.is("display-message"));
    let fired: BTreeSet<_> = fired.map(|command| command.name().as_bstr()).collect();
    let hooks: Vec<String> = fired.iter().map(|name| format!("after-{name}")).collect();

    // Older releases show a format only one entry of a hook at a time. The first is the usual one.
    let shows_all = version.is_some_and(|version| version.has(Since::ARRAYS_IN_FORMATS));
    let entry = if shows_all { "" } else { "[0]" };
    let mut any_is_set = plain("");
    for hook in &hooks {
        any_is_set = any_is_set.followed_by(variable(&format!("{hook}{entry}")));
    }
    let mut probes: Vec<Command> = targets
        .iter()
        .map(|&target| guard::stop_if(target, any_is_set.clone(), HOOKED))
        .collect();
    if !shows_all {
        let may_fail_mutely = !version.is_some_and(|version| version.has(Since::QUIET_SHOW));
        for target in targets {
            if let Some(target) = target.filter(|_| may_fail_mutely) {
                probes.push(
                    Command::new("has-session")
                        .arg("-t")
                        .arg(target)
                        .unaliased(),
                );
            }
            // 3.2a fails to list them for no target if there is no session.
            let may_fail = may_fail_mutely && target.is_none();
            if may_fail && !careful {
                probes.push(Command::print(TRYING));
            }
            for hook in &hooks {
                probes.push(list_entries(hook, target, may_fail && careful)?);
            }
        }
        probes.push(Command::print(BEGIN));
    }
    Ok(probes)
}

/// The command that prints each entry of `hook` that applies to `target`. If it is set `apart`, its
/// failure does not stop the call.
fn list_entries(hook: &str, target: Option<&OsStr>, apart: bool) -> Result<Command> {
    let list = Command::new("show-options")
        .arg("-Aq")
        .opt("-t", target)
        .arg(hook)
        .unaliased();
    if !apart {
        return Ok(list);
    }
    let branch = escape::script([&list])?;
    Ok(Command::new("if-shell")
        .args(["-F", "1", &branch])
        .unaliased())
}

/// Whether `probes` have stopped the call without a word, so that none of it has run.
pub(super) fn have_failed_mutely(probes: &[Command], reply: &Reply) -> bool {
    let has_stopped =
        reply.stderr.is_empty() && reply.stdout.trim_ascii_end().ends_with_str(TRYING);
    has_stopped && probes.contains(&Command::print(TRYING))
}

/// Tells whether `probes` found a hook, and takes what they printed out of `reply`.
pub(super) fn found(probes: &[Command], reply: &mut Reply) -> bool {
    if reply.stderr.contains_str(HOOKED) {
        return true;
    }
    if probes.last() != Some(&Command::print(BEGIN)) {
        return false;
    }
    // A hook that has no command is listed with no index.
    let is_entry = |line: &[u8]| line.starts_with(b"after-") && line.contains(&b'[');
    take_preamble(reply).lines().any(is_entry)
}

/// Takes all up to and including the [`BEGIN`] line off the front of `reply`.
pub(super) fn take_preamble(reply: &mut Reply) -> Vec<u8> {
    let stdout = &mut reply.stdout;
    let end = stdout
        .find(BEGIN)
        .map_or(0, |at| stdout.len().min(at + BEGIN.len() + 1));
    stdout.drain(..end).collect()
}

/// The commands that run `commands` with no hook firing, and leave nothing behind.
pub(super) fn unheard(commands: &[Command], version: &Version) -> Result<Vec<Command>> {
    let set_hook = || Command::new("set-hook").unaliased();
    let own = format!("@{}", unique());
    // Where there are no user hooks, there is one hook that tmux itself never fires.
    let has_user_hooks = version.has(Since::USER_HOOKS);
    let hook = if has_user_hooks { &own } else { "after-queue" };
    let entry = if has_user_hooks {
        &own
    } else {
        "after-queue[999999]"
    };
    let first = [set_hook().args(["-gu", entry]), Command::print(BEGIN)];
    let body = escape::script(first.iter().chain(commands))?;
    Ok(vec![
        set_hook().args(["-g", entry, &body]),
        set_hook().args(["-R", hook]),
    ])
}
