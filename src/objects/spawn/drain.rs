//! Keeping a pane open until tmux has read the last of its program's output.
//!
//! tmux closes a pane as soon as its process ends, while output can still be on its way through the
//! terminal. So a shell stays above the program. When the program ends, the shell closes the
//! terminal. tmux then reads it to its end and hangs up, and only that ends the shell.

use std::ffi::OsString;

use bstr::ByteSlice;

use crate::objects::program::Launch;

/// The signals that the shells outlast. `SIGHUP` is not among them while the program runs, or
/// killing the pane would not reach it.
const OUTLASTED: &str = "INT QUIT TERM USR1 USR2";

/// How the program is started. Every release has had these words, so a wrapper is known by them.
const START: &str = r#"(exec "$@" >&3 2>&4 3>&- 4>&-); exit $?"#;

/// The script of the shell that waits. Its arguments are the program.
///
/// - A status over 128 is a signal only if an inner shell said so, as it does for all but `SIGINT`
///   and `SIGPIPE`, or if this one got `SIGINT` too. Then this one dies of the same signal.
/// - bash says so only outside its POSIX mode, and never in a subshell.
/// - OpenBSD's shell is deaf to `SIGHUP` while it reads from the inner one. So a subshell does that
///   for it, and passes the news up as `SIGURG`.
/// - Many shells catch their own `SIGQUIT`, and OpenBSD's its `SIGHUP` and `SIGTERM` too. The
///   program `kill` does not, and tmux never starts a pane with those ignored.
/// - A child that the program left behind can keep the terminal open, so the wait has a limit.
/// - The program's `PATH` may have no `sleep`, so the system's own is tried first.
fn script() -> String {
    let inner =
        format!("trap : {OUTLASTED}; exec 2>&1; [ ! \"$BASH_VERSINFO\" ] || set +o posix; {START}");
    format!(
        "_i= _w= _k=$SH_VERSION$KSH_VERSION; \
         trap : {OUTLASTED}; trap _i=1 INT; exec 3>&1 4>&2 2>/dev/null; \
         _r() {{ _w=$(exec /bin/sh -c '{inner}' sh \"$@\"); }}; \
         if [ \"$_k\" ]; then trap _w=1 URG; \
         (trap : {OUTLASTED}; _r \"$@\"; _s=$?; [ ! \"$_w\" ] || kill -URG $$; exit $_s); \
         else _r \"$@\"; fi; _s=$?; \
         _h=; trap _h=1 HUP; exec </dev/null >/dev/null 3>&- 4>&-; \
         for _t in 0.01 0.04 0.2 0.75; do [ $_h ] || command -p sleep $_t || sleep $_t; done; \
         if [ $_s -gt 128 ] && {{ [ \"$_w\" ] || [ $_i$_s = 1130 ]; }}; \
         then trap - HUP {OUTLASTED}; ulimit -c 0; set -- -$((_s - 128)) $$; \
         case $_s${{_k:+k}} in 131* | 129k | 143k) \
         [ ! -x /bin/kill ] || exec /bin/kill \"$@\"; esac; \
         kill \"$@\"; fi; exit $_s"
    )
}

/// `launch`, under the shell that waits.
pub(super) fn wrap(launch: Launch) -> Launch {
    let (lead, words) = match launch {
        // This is refused later, like any other.
        Launch::Argv(argv) if argv.is_empty() => return Launch::Argv(argv),
        Launch::Argv(argv) => ("", argv),
        // tmux sets `SHELL` to its `default-shell`.
        Launch::Shell(line) => ("set -- \"$SHELL\" -c \"$1\"; ", vec![line]),
    };
    let shell = ["/bin/sh", "-c", &[lead, &script()].concat(), "sh"].map(OsString::from);
    Launch::Argv(shell.into_iter().chain(words).collect())
}

/// Whether a process with these arguments is the shell that waits, or one of the shells between it
/// and the program. The arguments may have been split at their spaces.
pub(crate) fn is_wrapper(args: &[Vec<u8>]) -> bool {
    let [shell, flag, rest @ ..] = args else {
        return false;
    };
    shell == b"/bin/sh" && flag == b"-c" && rest.join(&b' ').contains_str(START)
}

/// The program in a pane's start command, if that is the shell that waits. tmux has quoted each
/// word, and releases differ in what gets a backslash.
pub(super) fn wrapped_in(start_command: &[u8]) -> Option<&[u8]> {
    let rest = start_command.strip_prefix(b"/bin/sh -c ")?;
    let (script, program) = rest.split_once_str("$_s\" sh ")?;
    let is_ours = script.replace("\\", "").contains_str(START);
    is_ours.then_some(program)
}
