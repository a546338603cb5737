//! The *tools*: the programs that are run on tmux's machine, other than tmux and `/bin/sh`.
//!
//! A tool that is missing must give an error that names it. Its silence would pass for an answer.

use std::io;

use crate::base::error::Error;

/// Every program that some script needs. `docs/systems.md` says what each is for.
pub(super) const TOOLS: [&str; 17] = [
    "cat", "dd", "grep", "head", "id", "ls", "mkdir", "mkfifo", "ps", "readlink", "rm", "sleep",
    "stty", "tail", "tr", "uname", "wc",
];

/// A shell command that copies stdin to stdout, each piece as it comes.
///
/// `cat` will not do. BusyBox's and uutils' have the kernel do the copying, which holds a FIFO's
/// lock while it waits for input. The FIFO's reader then hangs, and not even `SIGKILL` ends it.
pub(crate) const COPY: &str = "dd bs=65536 2>/dev/null";

/// Where the system's own tools are, whatever `PATH` a daemon was started with.
pub(crate) const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// The tools that a shell script runs.
pub(super) fn used_in(script: &str) -> Vec<&'static str> {
    let words = || script.split(|letter: char| letter.is_whitespace() || ";|&()".contains(letter));
    let is_used = |tool: &&str| words().any(|word| word == *tool);
    TOOLS.into_iter().filter(is_used).collect()
}

/// Marks the cause of an error about a tool that could not be run.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Unusable(io::Error);

pub(super) fn unusable(tool: &str, cause: io::Error) -> Error {
    let cause = io::Error::new(cause.kind(), Unusable(cause));
    Error::io(format!("run `{tool}` on tmux's machine"), cause)
}

pub(crate) fn missing(tool: &str) -> Error {
    let reason = match tool {
        "sleep" => "none that takes fractions was found on PATH",
        _ => "it was not found on PATH",
    };
    unusable(tool, io::Error::new(io::ErrorKind::NotFound, reason))
}

/// Whether `error` says that a tool could not be run.
pub(crate) fn is_unusable(error: &Error) -> bool {
    let is_marked = |cause: &io::Error| cause.get_ref().is_some_and(|it| it.is::<Unusable>());
    matches!(error, Error::Io { cause, .. } if is_marked(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_used_only_where_its_name_is_a_whole_word() {
        let script = r#"n=$(wc -c <"$1/head"); { rm "$ps" && cat;} | tk_sleep"#;
        assert_eq!(used_in(script), ["cat", "rm", "wc"]);
    }

    #[test]
    fn an_error_about_a_tool_is_known_by_its_cause_and_not_by_its_words() {
        assert!(is_unusable(&missing("cat")));
        let lookalike = Error::io("run `cat` on tmux's machine", io::ErrorKind::NotFound);
        assert!(!is_unusable(&lookalike));
    }

    #[test]
    fn the_manual_names_every_tool() {
        let manual = include_str!("../../docs/systems.md");
        for tool in TOOLS {
            assert!(manual.contains(&format!("`{tool}`")), "{tool}");
        }
    }
}
