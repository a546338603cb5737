//! What [`Pane::run`](crate::Pane::run) has a shell do, in each shell's language.
//!
//! The folder `at` holds the script `run`, the caller's `command`, the FIFO `held` and, once the
//! script has started, `status`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::drive::prompt::Dialect;
use crate::host::Scratch;

/// Insert mode, end of line, a space and kill-line: what little may be typed must not become part
/// of our line. The space after them keeps that out of most shells' history.
const CLEAR: &str = "i\x05 \x15 ";

/// Whether this is the FIFO that a shell holds while it is in the script, perhaps since a timeout.
pub(in crate::drive) fn is_held(file: &Path) -> bool {
    let starts = |name: Option<&OsStr>, start: &str| {
        name.is_some_and(|name| name.as_bytes().starts_with(start.as_bytes()))
    };
    starts(file.file_name(), "held")
        && starts(file.parent().and_then(Path::file_name), Scratch::PREFIX)
}

impl Dialect {
    /// The line that starts the script.
    pub fn start(self, at: &str) -> String {
        let source = if self == Self::Fish { "source" } else { "." };
        format!("{CLEAR}{source} {at}/run")
    }

    /// The line that records the status when the script was abandoned.
    pub fn record_status(self, at: &str) -> String {
        let status = if self == Self::Fish { "$status" } else { "$?" };
        format!("{CLEAR}echo {status} >>{at}/status")
    }

    /// The script, which prints `marker` before and after the command.
    pub fn script(self, at: &str, marker: &str) -> String {
        // `printf` puts the markers together, so a shell's trace never shows them. The first erases
        // any old text below the cursor, and the second ends any escape sequence left open.
        let begin = format!(r"printf '\r\033[J[%s]\n' {marker} >/dev/tty");
        let end = format!(r"printf '\033\134\n[/%s]\n' {marker} >/dev/tty");
        let source = match self {
            // `command` keeps a syntax error from ending the script.
            Self::Posix => format!("command . {at}/command 8>&- 9>&-"),
            // zsh can leave `$?` at 0 after an interrupted loop.
            Self::Zsh => format!(
                "{{ . {at}/command 8>&- 9>&- }} always \
                 {{ {{ if (( TRY_BLOCK_INTERRUPT > 0 )); then echo 130 >&8; {end}; fi }} \
                 2>/dev/null }}"
            ),
            Self::Fish => return fish(at, &begin, &end),
        };
        format!(
            "{{ {begin}; {source}; {{ echo $? >&8; {end}; }} 2>/dev/null; }} \
             9>{at}/held 8>{at}/status\n"
        )
    }
}

/// fish drops job control while sourcing, and tmux would then not see what is in front. It gives no
/// status for a job stopped by Ctrl-Z. It keeps a block's file open even once the redirection is
/// replaced.
fn fish(at: &str, begin: &str, end: &str) -> String {
    const STOPPED: &str = "(jobs | string match -e stopped | count)";
    format!(
        "begin
            true >{at}/status
            set -l __tmuxkit_stopped {STOPPED}
            set -l __tmuxkit_jobs (status is-interactive-job-control; and echo interactive)
            set -q __tmuxkit_jobs[1]; and status job-control full
            {begin}
            source {at}/command
            set -l ended $status
            test {STOPPED} -gt $__tmuxkit_stopped; and set ended 148
            test -d {at}; and echo $ended >{at}/status
            set -q __tmuxkit_jobs[1]; and status job-control interactive
            {end}
        end 2>{at}/held 2>&1\n"
    )
}
