//! Asking a pane's processes to end, and giving them time.

use std::collections::BTreeSet;
use std::time::Duration;

use super::survey::Survey;
use super::tree::{Tree, is_wrapper, program};
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::host::{Entry, Identity, Recipient, Signal};

/// The longest time between two looks. A process is followed only once a look has found it.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Asks, and returns when all have gone or `grace` is over. The survey is then fresh.
pub(super) fn ask_and_wait(survey: &mut Survey<'_>, grace: Duration) -> Result<()> {
    let mut pace = Pace::new(survey.pane.daemon.deadline(grace)).at_most(LONGEST_PAUSE);
    let mut asking = Asking::default();
    survey.refresh()?;
    while !survey.tree.living.is_empty() {
        survey.send(&asking.next(&survey.tree));
        let has_time = pace.pause();
        survey.refresh()?;
        if !has_time {
            break;
        }
    }
    Ok(())
}

/// Who has been asked so far.
#[derive(Default)]
struct Asking {
    terminated: BTreeSet<Identity>,
    hung_up: BTreeSet<Identity>,
}

impl Asking {
    /// The signals that are due.
    ///
    /// `SIGTERM` goes out once, because what starts after it may be part of cleaning up. Shells
    /// come last, because a shell that is hung up on cuts its jobs short.
    fn next(&mut self, tree: &Tree) -> Vec<(Recipient, Signal)> {
        let (shells, programs): (Vec<&Entry>, Vec<&Entry>) = tree
            .living
            .iter()
            .filter(|entry| !is_wrapper(entry))
            .partition(|entry| is_interactive_shell(entry));
        let is_first_time = self.terminated.is_empty() && self.hung_up.is_empty();
        let was_asked = |entry: &&Entry| self.terminated.contains(&entry.id);
        if is_first_time && !programs.is_empty() {
            ask(&programs, Signal::Terminate, &mut self.terminated)
        } else if programs.iter().any(was_asked) {
            Vec::new()
        } else {
            ask(&shells, Signal::Hangup, &mut self.hung_up)
        }
    }
}

/// `signal` for each of `members` that is not yet among `asked`. A stopped process acts on it only
/// once it is continued.
fn ask(
    members: &[&Entry],
    signal: Signal,
    asked: &mut BTreeSet<Identity>,
) -> Vec<(Recipient, Signal)> {
    let new = members.iter().filter(|entry| asked.insert(entry.id));
    let new: Vec<_> = new.map(|entry| Recipient::Process(entry.id)).collect();
    let to_all = |signal| new.iter().map(move |&recipient| (recipient, signal));
    to_all(signal).chain(to_all(Signal::Continue)).collect()
}

/// Whether this is a shell that takes commands from a terminal. Such a shell ignores `SIGTERM`.
fn is_interactive_shell(entry: &Entry) -> bool {
    const SHELLS: [&str; 13] = [
        "sh", "ash", "bash", "dash", "ksh", "ksh93", "mksh", "oksh", "yash", "zsh", "fish", "csh",
        "tcsh",
    ];
    let is_shell = SHELLS.iter().any(|name| name.as_bytes() == program(entry));
    if !is_shell || entry.terminal.is_none() || entry.group != entry.id.pid {
        return false;
    }
    let mut args = entry.args.iter().skip(1).map(Vec::as_slice);
    while let Some(arg) = args.next() {
        match arg {
            b"--rcfile" | b"--init-file" | b"-o" | b"+o" | b"-O" | b"+O" => drop(args.next()),
            [b'-', b'-', ..] | [b'+', ..] => {}
            [b'-', letters @ ..] if letters.contains(&b'i') => return true,
            [b'-', letters @ ..] if !letters.contains(&b'c') => {}
            _ => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_with_a_script_or_a_command_is_not_interactive() {
        for (line, interactive) in [
            ("-bash", true),
            ("/bin/zsh -f -l", true),
            ("bash --norc --rcfile rc -o vi", true),
            ("bash -ic make", true),
            ("sh -ec make", false),
            ("sh build.sh -i", false),
            ("ssh", false),
        ] {
            let entry = Entry {
                args: line.split(' ').map(Vec::from).collect(),
                terminal: Some("pts/1".into()),
                ..Entry::default()
            };
            assert_eq!(is_interactive_shell(&entry), interactive, "{line}");
        }
    }
}
