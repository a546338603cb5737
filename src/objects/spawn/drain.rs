//! Keeping a pane open until tmux has read the last of its program's output.
//!
//! tmux closes a pane as soon as its process ends, while output can still be on its way through the
//! terminal. So a shell stays above the program. When the program ends, the shell closes the
//! terminal. tmux then reads it to its end and hangs up, and only that ends the shell.

use std::ffi::OsString;

use bstr::ByteSlice;

use crate::objects::program::Launch;

/// The script of that shell. Its arguments are the program.
///
/// - A status over 128 is a signal only if the shell said so, as it does for all but `SIGINT` and
///   `SIGPIPE`, or got `SIGINT` too. Then the shell dies of the same signal.
/// - `SIGHUP` is not caught while the program runs, or killing the pane would not reach it.
/// - A child that the program left behind can keep the terminal open, so the wait has a limit.
/// - The program's `PATH` may have no `sleep`, so the system's own is tried first.
const SCRIPT: &str = "\
_i= _c='INT QUIT TERM USR1 USR2'; trap : $_c; trap _i=1 INT; exec 3>&1 4>&2 2>/dev/null; \
_w=$(exec 2>&1; trap : $_c; (exec \"$@\" >&3 2>&4 3>&- 4>&-); exit $?); _s=$?; \
_h=; trap _h=1 HUP; exec </dev/null >/dev/null 3>&- 4>&-; \
for _t in 0.01 0.04 0.2 0.75; do [ $_h ] || command -p sleep $_t || sleep $_t; done; \
if [ $_s -gt 128 ] && { [ \"$_w\" ] || [ $_i$_s = 1130 ]; }; \
then trap - HUP $_c; ulimit -c 0; kill -$((_s - 128)) $$; fi; exit $_s";

/// `launch`, under the shell that waits.
pub(super) fn wrap(launch: Launch) -> Launch {
    let (lead, words) = match launch {
        // This is refused later, like any other.
        Launch::Argv(argv) if argv.is_empty() => return Launch::Argv(argv),
        Launch::Argv(argv) => ("", argv),
        // tmux sets `SHELL` to its `default-shell`.
        Launch::Shell(line) => ("set -- \"$SHELL\" -c \"$1\"; ", vec![line]),
    };
    let shell = ["/bin/sh", "-c", &[lead, SCRIPT].concat(), "sh"].map(OsString::from);
    Launch::Argv(shell.into_iter().chain(words).collect())
}

/// Whether a process with these arguments is the shell that waits, or a subshell of it. The
/// arguments may have been split at their spaces.
pub(crate) fn is_wrapper(args: &[Vec<u8>]) -> bool {
    let [shell, flag, rest @ ..] = args else {
        return false;
    };
    shell == b"/bin/sh" && flag == b"-c" && rest.join(&b' ').contains_str(SCRIPT)
}

/// The program in a pane's start command, if that is the shell that waits. tmux has quoted each
/// word, and releases differ in what gets a backslash.
pub(super) fn wrapped_in(start_command: &[u8]) -> Option<&[u8]> {
    let rest = start_command.strip_prefix(b"/bin/sh -c ")?;
    let (script, program) = rest.split_once_str("$_s\" sh ")?;
    let script = [&script.replace("\\", "")[..], b"$_s"].concat();
    script.ends_with_str(SCRIPT).then_some(program)
}
