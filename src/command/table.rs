//! What each tmux command is like, and how it is spelled for tmux.

use Effect::{Acts, Reads, Sets, Types};
use Trait::{ByStatus, EndsOutput, Private, RunsOthers, Starts, Unframed, Waits};

/// How much a command does. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// It changes nothing.
    Reads,
    /// It starts nothing, and changes no session, window or pane.
    Types,
    /// It does not block, start or end anything, and reads nothing of the client's directory,
    /// environment or default target.
    Sets,
    Acts,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Trait {
    /// Its arguments are typed text, a buffer's contents or an environment value.
    Private,
    /// Its output has no tags to tell it from what its hook prints.
    Unframed,
    /// Nothing can be printed before or after it in one invocation. tmux's client lends its stdout
    /// only once, and this takes that for itself or leaves no daemon to print.
    EndsOutput,
    /// It waits for a file or a shell, and if that fails the commands after it still run.
    Waits,
    /// It runs a file, a shell command or other commands. Those can fail without stopping the
    /// commands after it, so only tmux's complaint or status tells.
    RunsOthers,
    /// Its outcome is the client's exit status alone.
    ByStatus,
    /// tmux's client starts a daemon for it.
    Starts,
}

/// A command's name, tmux's short name for it, our spelling, its effect and its traits.
pub(super) type TableRow = (
    &'static str,
    &'static str,
    &'static str,
    Effect,
    &'static [Trait],
);

/// Each command that this crate sends, in the order of their names. Any other `Acts`.
///
/// The user's `command-alias` catches only a name that is written exactly, and tmux also takes the
/// start of a name. So our spelling is a start that nobody would write, as they might the singular
/// `list-session`.
#[rustfmt::skip]
pub(super) const TABLE: &[TableRow] = &[
    ("attach-session",       "attach",     "attach-sessio",       Acts,  &[]),
    ("bind-key",             "bind",       "bind-ke",             Acts,  &[]),
    ("break-pane",           "breakp",     "break-pan",           Acts,  &[]),
    ("capture-pane",         "capturep",   "capture-pan",         Reads, &[Unframed]),
    ("choose-buffer",        "",           "choose-buffe",        Acts,  &[]),
    ("choose-client",        "",           "choose-clien",        Acts,  &[]),
    ("choose-tree",          "",           "choose-tre",          Acts,  &[]),
    ("clear-history",        "clearhist",  "clear-histor",        Sets,  &[]),
    ("clear-prompt-history", "clearphist", "clear-prompt-histor", Acts,  &[]),
    ("clock-mode",           "",           "clock-mod",           Acts,  &[]),
    ("command-prompt",       "",           "command-promp",       Acts,  &[]),
    ("confirm-before",       "confirm",    "confirm-befor",       Acts,  &[]),
    ("copy-mode",            "",           "copy-mod",            Acts,  &[]),
    ("delete-buffer",        "deleteb",    "delete-buffe",        Sets,  &[]),
    ("detach-client",        "detach",     "detach-clien",        Acts,  &[]),
    ("display-menu",         "menu",       "display-men",         Acts,  &[]),
    ("display-message",      "display",    "display-messag",      Reads, &[]),
    ("display-panes",        "displayp",   "display-pan",         Acts,  &[]),
    ("display-popup",        "popup",      "display-popu",        Acts,  &[ByStatus]),
    ("find-window",          "findw",      "find-windo",          Acts,  &[]),
    ("has-session",          "has",        "has-sessio",          Reads, &[]),
    ("if-shell",             "if",         "if-shel",             Acts,  &[RunsOthers]),
    ("join-pane",            "joinp",      "join-pan",            Acts,  &[]),
    ("kill-pane",            "killp",      "kill-pan",            Acts,  &[]),
    ("kill-server",          "",           "kill-serve",          Acts,  &[EndsOutput]),
    ("kill-session",         "",           "kill-sessio",         Acts,  &[]),
    ("kill-window",          "killw",      "kill-windo",          Acts,  &[]),
    ("last-pane",            "lastp",      "last-pan",            Acts,  &[]),
    ("last-window",          "last",       "last-windo",          Acts,  &[]),
    ("link-window",          "linkw",      "link-windo",          Acts,  &[]),
    ("list-buffers",         "lsb",        "list-buffe",          Reads, &[]),
    ("list-clients",         "lsc",        "list-clien",          Reads, &[]),
    ("list-commands",        "lscm",       "list-comman",         Reads, &[]),
    ("list-keys",            "lsk",        "list-ke",             Reads, &[Unframed]),
    ("list-panes",           "lsp",        "list-pan",            Reads, &[]),
    ("list-sessions",        "ls",         "list-sessio",         Reads, &[]),
    ("list-windows",         "lsw",        "list-windo",          Reads, &[]),
    ("load-buffer",          "loadb",      "load-buffe",          Sets,  &[Waits]),
    ("lock-client",          "lockc",      "lock-clien",          Acts,  &[]),
    ("lock-server",          "lock",       "lock-serve",          Acts,  &[]),
    ("lock-session",         "locks",      "lock-sessio",         Acts,  &[]),
    ("move-window",          "movew",      "move-windo",          Acts,  &[]),
    ("new-pane",             "newp",       "new-pan",             Acts,  &[]),
    ("new-session",          "new",        "new-sessio",          Acts,  &[Starts]),
    ("new-window",           "neww",       "new-windo",           Acts,  &[]),
    ("next-layout",          "nextl",      "next-layou",          Acts,  &[]),
    ("next-window",          "next",       "next-windo",          Acts,  &[]),
    ("paste-buffer",         "pasteb",     "paste-buffe",         Types, &[]),
    ("pipe-pane",            "pipep",      "pipe-pan",            Acts,  &[]),
    ("previous-layout",      "prevl",      "previous-layou",      Acts,  &[]),
    ("previous-window",      "prev",       "previous-windo",      Acts,  &[]),
    ("refresh-client",       "refresh",    "refresh-clien",       Acts,  &[]),
    ("rename-session",       "rename",     "rename-sessio",       Sets,  &[]),
    ("rename-window",        "renamew",    "rename-windo",        Sets,  &[]),
    ("resize-pane",          "resizep",    "resize-pan",          Acts,  &[]),
    ("resize-window",        "resizew",    "resize-windo",        Acts,  &[]),
    ("respawn-pane",         "respawnp",   "respawn-pan",         Acts,  &[]),
    ("respawn-window",       "respawnw",   "respawn-windo",       Acts,  &[]),
    ("rotate-window",        "rotatew",    "rotate-windo",        Acts,  &[]),
    ("run-shell",            "run",        "run-shel",            Acts,  &[Waits, RunsOthers, ByStatus]),
    ("save-buffer",          "saveb",      "save-buffe",          Acts,  &[Waits]),
    ("select-layout",        "selectl",    "select-layou",        Acts,  &[]),
    ("select-pane",          "selectp",    "select-pan",          Sets,  &[]),
    ("select-window",        "selectw",    "select-windo",        Sets,  &[]),
    ("send-keys",            "send",       "send-ke",             Types, &[Private]),
    ("server-access",        "",           "server-acces",        Acts,  &[]),
    ("set-buffer",           "setb",       "set-buffe",           Sets,  &[Private]),
    ("set-environment",      "setenv",     "set-environmen",      Sets,  &[Private]),
    ("set-hook",             "",           "set-hoo",             Acts,  &[]),
    ("set-option",           "set",        "set-optio",           Sets,  &[]),
    ("set-window-option",    "setw",       "set-window-optio",    Acts,  &[]),
    ("show-buffer",          "showb",      "show-buffe",          Reads, &[EndsOutput]),
    ("show-environment",     "showenv",    "show-environmen",     Reads, &[Unframed]),
    ("show-hooks",           "",           "show-hoo",            Reads, &[]),
    ("show-messages",        "showmsgs",   "show-messag",         Reads, &[Unframed]),
    ("show-options",         "show",       "show-optio",          Reads, &[Unframed]),
    ("show-prompt-history",  "showphist",  "show-prompt-histor",  Reads, &[]),
    ("source-file",          "source",     "source-fil",          Acts,  &[Waits, RunsOthers]),
    ("split-window",         "splitw",     "split-windo",         Acts,  &[]),
    ("start-server",         "start",      "start-serve",         Acts,  &[Starts]),
    ("suspend-client",       "suspendc",   "suspend-clien",       Acts,  &[]),
    ("swap-pane",            "swapp",      "swap-pan",            Acts,  &[]),
    ("swap-window",          "swapw",      "swap-windo",          Acts,  &[]),
    ("switch-client",        "switchc",    "switch-clien",        Acts,  &[]),
    ("unbind-key",           "unbind",     "unbind-ke",           Acts,  &[]),
    ("unlink-window",        "unlinkw",    "unlink-windo",        Acts,  &[]),
    ("wait-for",             "wait",       "wait-fo",             Acts,  &[]),
];

/// The place in the table of the command that tmux would take `name` for.
pub(super) fn find(name: &[u8]) -> Option<usize> {
    let next = TABLE.partition_point(|row| row.0.as_bytes() < name);
    let starts_next = TABLE
        .get(next)
        .filter(|row| row.0.as_bytes().starts_with(name));
    if starts_next.is_some_and(|row| row.0.len() == name.len()) {
        return Some(next);
    }
    let short = TABLE.iter().position(|row| row.1.as_bytes() == name);
    short
        .or(starts_next.map(|_| next))
        .filter(|_| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::Command;
    use crate::testing::TestServer;

    #[test]
    fn each_row_is_found_by_all_its_names() {
        for (place, (name, short, spelling, ..)) in TABLE.iter().enumerate() {
            for word in [name, short, spelling]
                .into_iter()
                .filter(|word| !word.is_empty())
            {
                assert_eq!(find(word.as_bytes()), Some(place), "{word}");
            }
        }
        assert_eq!([find(b""), find(b"showw")], [None, None]);
    }

    #[test]
    fn tmux_has_each_short_name_and_reads_each_spelling() -> crate::Result<()> {
        let list = ["-F", "#{command_list_name} #{command_list_alias}"];
        let listed = TestServer::new()?.cmd(Command::new("list-commands").args(list))?;
        let listed = listed.to_string();
        for (name, short, spelling, ..) in TABLE {
            let meant = listed.lines().filter(|line| line.starts_with(spelling));
            // An older release lacks some of them.
            let known = listed.contains(name).then(|| format!("{name} {short}"));
            assert_eq!(Vec::from_iter(meant), Vec::from_iter(known));
        }
        Ok(())
    }
}
