//! Examining processes and terminals with `ps` and `stty`, as on macOS and the BSDs.

use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::Host;
use super::front::{Leader, Terminal};
use crate::base::deadline::Deadline;
use crate::base::text::digits;

const TIME_LIMIT: Duration = Duration::from_secs(5);
const OUTPUT_LIMIT: usize = 4 << 20;

/// What `ps` is asked for. Each has an option of its own, because some take all that follows an `=`
/// for a heading. The arguments come last, since they hold spaces.
const COLUMNS: [&str; 8] = ["-o", "tpgid=", "-o", "stat=", "-o", "wchan=", "-o", "args="];

/// What `ps` says of a process.
#[derive(Debug, PartialEq)]
struct Listed {
    /// The process group that is in front on its terminal.
    group_in_front: Option<u32>,
    zombie: bool,
    resting: bool,
    args: Vec<Vec<u8>>,
}

impl Listed {
    fn of(host: &Host, process: u32) -> Option<Self> {
        let mut ps = Command::new("ps");
        ps.args(["-ww", "-p", &process.to_string()])
            .args(COLUMNS)
            .stdin(Stdio::null());
        Self::parse(&ask(host, ps)?)
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let mut words = line.fields_with(|letter| letter.is_ascii_whitespace());
        let group_in_front = digits(words.next()?).filter(|&group| group != 0);
        let state = *words.next()?.first()?;
        // Linux may cut `do_wait` to six letters. macOS does not say what a process waits for.
        let waits_for_child = matches!(words.next()?, b"do_wait" | b"do_wai" | b"wait");
        // A process that has slept for long is `I`, for idle, on macOS and the BSDs.
        let asleep = matches!(state, b'S' | b'I');
        Some(Self {
            group_in_front,
            zombie: state == b'Z',
            resting: asleep && !waits_for_child,
            args: words.map(Vec::from).collect(),
        })
    }
}

/// What `command` prints, if it succeeds.
fn ask(host: &Host, mut command: Command) -> Option<Vec<u8>> {
    command.env("LC_ALL", "C");
    let output = host
        .run(command, &[], OUTPUT_LIMIT, Deadline::after(TIME_LIMIT))
        .ok()?;
    (output.status == 0).then_some(output.stdout)
}

pub(super) fn is_zombie(host: &Host, process: u32) -> bool {
    Listed::of(host, process).is_some_and(|process| process.zombie)
}

/// The leader of the job in front on the terminal of `process`.
pub(super) fn leader(host: &Host, process: u32) -> Option<Leader> {
    let first = Listed::of(host, process)?;
    let pid = first.group_in_front?;
    let leader = if pid == process {
        first
    } else {
        Listed::of(host, pid)?
    };
    (!leader.zombie).then(|| Leader {
        pid,
        resting: leader.resting && leader.group_in_front == Some(pid),
        args: leader.args,
        files: Vec::new(),
    })
}

pub(super) fn terminal(host: &Host, tty: OwnedFd) -> Option<Terminal> {
    // No standard program tells this, and `poll` does not work on a terminal on macOS.
    let unread = rustix::io::ioctl_fionread(&tty).ok()? > 0;
    // The terminal goes on stdin, because the flag that names one differs between systems.
    let mut stty = Command::new("stty");
    stty.arg("-a").stdin(tty);
    Some(Terminal {
        canonical: mode(&ask(host, stty)?, "icanon")?,
        unread,
    })
}

/// Whether the output of `stty -a` has the mode `name` on, or `None` if it does not mention it.
fn mode(settings: &[u8], name: &str) -> Option<bool> {
    settings
        .fields_with(|letter| letter.is_ascii_whitespace())
        .find_map(|word| match word.strip_prefix(b"-") {
            Some(off) => (off == name.as_bytes()).then_some(false),
            None => (word == name.as_bytes()).then_some(true),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(line: &str) -> Listed {
        Listed::parse(line.as_bytes()).expect("the line parses")
    }

    #[test]
    fn a_shell_that_reads_its_terminal_rests_on_every_system() {
        for line in [
            "  812 Ss+  wait_w -bash\n",
            "812 S+   -      -bash\n",
            "812 Is+ ttyin -bash\n",
        ] {
            let shell = Listed {
                group_in_front: Some(812),
                zombie: false,
                resting: true,
                args: vec![b"-bash".into()],
            };
            assert_eq!(listed(line), shell, "{line}");
        }
    }

    #[test]
    fn a_process_that_runs_or_waits_for_a_child_does_not_rest() {
        for line in [
            "7 R+ - sh",
            "7 S+ do_wai sh",
            "7 S+ do_wait sh",
            "7 I+ wait sh",
            "7 T - sh",
        ] {
            assert!(!listed(line).resting, "{line}");
        }
    }

    #[test]
    fn a_zombie_has_no_terminal() {
        for line in ["-1 Zs - [sh] <defunct>", "0 Z - <defunct>"] {
            assert!(listed(line).zombie, "{line}");
            assert_eq!(listed(line).group_in_front, None, "{line}");
        }
    }

    #[test]
    fn a_line_that_is_cut_short_says_nothing() {
        assert_eq!(Listed::parse(b""), None);
        assert_eq!(Listed::parse(b"812 S+"), None);
    }

    #[test]
    fn modes_are_read_as_whole_words() {
        assert_eq!(mode(b"isig icanon iexten echo", "icanon"), Some(true));
        assert_eq!(
            mode(b"lflags: -icanon isig\n\t-echo", "icanon"),
            Some(false)
        );
        assert_eq!(mode(b"echoe -echonl", "echo"), None);
    }
}
