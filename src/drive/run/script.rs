//! What a staged job has a shell do, in each shell's language.
//!
//! Nothing here may depend on how the user has set the shell up. What is typed is printable text,
//! which no key binding takes. Each command's name is quoted against aliases, and called in a way
//! that passes over functions. [`Stage`](crate::host::Stage) describes the files.

use std::path::Path;

use super::marker::Markers;
use crate::base::error::Result;
use crate::command::escape;
use crate::drive::prompt::Dialect;

/// How a typed line starts. A line editor in vi's command mode takes the `i` for a key and starts
/// inserting, so the shell reads an assignment to one of two names, and both are harmless. The
/// space keeps the line out of most shells' history.
pub(super) const LEAD: &str = " i_tmuxkit= ";
/// Those two names. A POSIX shell keeps what is assigned in front of `.`.
const LEAD_NAMES: &str = "i_tmuxkit _tmuxkit";
/// A command that succeeds in bash 3.2, which macOS has as both `bash` and `sh`.
const IS_BASH_3: &str = r#"\command test "${BASH_VERSINFO-}" = 3"#;
/// A command that succeeds in BusyBox's ash, whatever name that was started by.
const IS_BUSYBOX: &str = r"\command test /proc/self/exe -ef /bin/busybox";

/// The word that gives the last status in a POSIX shell. `saw_ctrl_c` tells whether the terminal
/// has echoed that key. If it ended a loop, bash 3.2 has 1 for 130, and zsh may have 0 or 2.
pub(super) fn last_status(saw_ctrl_c: bool) -> &'static str {
    if saw_ctrl_c {
        r#""$(((${BASH_VERSINFO-0}==3||0${ZSH_VERSION:+1})&&$?<3?130:$?))""#
    } else {
        r#""$?""#
    }
}

/// The script for one job.
pub(super) struct Script {
    dialect: Dialect,
    /// The folder, quoted for the shell.
    at: String,
    markers: Markers,
}

impl Dialect {
    /// What goes before the name of a builtin, so that no function of that name is called.
    pub(super) fn builtin(self) -> &'static str {
        match self {
            Self::Posix => r"\command",
            Self::Bash | Self::Zsh => r"\builtin",
            Self::Fish => "builtin",
        }
    }

    /// The command that closes `descriptor` for good.
    ///
    /// bash undoes the redirections of `builtin exec`. bash 3.2 loses its place in a sourced file,
    /// and exits, whenever `exec` is the last builtin that a `command` has run.
    fn close(self, descriptor: u8) -> String {
        let exec = format!("exec {descriptor}<&-");
        match self {
            Self::Zsh => format!(r"\builtin {exec}"),
            // From bash 4 this is `command`. bash quotes it in a syntax error, so it is short.
            Self::Bash => format!("${{BASH_VERSINFO[BASH_VERSINFO<4?9:0]:+command}} {exec}"),
            Self::Posix | Self::Fish => {
                format!(r"if {IS_BASH_3}; then \{exec}; \command :; else \command {exec}; fi")
            }
        }
    }

    /// What the shell is handed for `command`. It starts by closing the descriptor that it came by,
    /// on the command's own first line, so that messages give the right line numbers.
    pub(super) fn handed(self, command: &[u8]) -> Vec<u8> {
        let close = match self {
            Self::Fish => String::new(),
            _ => format!("{{ {}; }} 2>/dev/null; ", self.close(8)),
        };
        [close.as_bytes(), command, b"\n"].concat()
    }

    pub(super) fn printf(self) -> String {
        // In mksh it is a program, which `-p` finds whatever `PATH` is.
        let standard_path = if self == Self::Posix { " -p" } else { "" };
        format!("{}{standard_path} printf", self.builtin())
    }
}

impl Script {
    pub fn new(dialect: Dialect, stage: &Path, id: u64) -> Result<Self> {
        Ok(Self {
            dialect,
            at: escape::shell(stage)?,
            markers: Markers { id },
        })
    }

    /// The line that starts the script.
    pub fn starting_line(&self) -> String {
        let source = match self.dialect {
            // No function can have this name in these shells.
            Dialect::Posix => r"\.",
            Dialect::Bash | Dialect::Zsh => r"\builtin \.",
            Dialect::Fish => "builtin source",
        };
        format!("{LEAD}{source} {}/run\r", self.at)
    }

    /// The line that logs the status when the script was abandoned.
    pub fn status_line(&self, saw_ctrl_c: bool) -> String {
        let status = match self.dialect {
            Dialect::Fish => "$status",
            _ => last_status(saw_ctrl_c),
        };
        let printf = self.dialect.printf();
        format!("{LEAD}{printf} '%s\\n' {status} >>{}/log\r", self.at)
    }

    pub fn text(&self) -> String {
        match self.dialect {
            Dialect::Fish => self.in_fish(),
            _ => self.in_sh(),
        }
    }

    /// A POSIX command that succeeds once the command has been handed over on descriptor 8. Each
    /// byte that it writes to descriptor 9 wakes the caller.
    fn handshake(dialect: Dialect, at: &str) -> String {
        let builtin = dialect.builtin();
        let printf = dialect.printf();
        let log = |word| format!("{printf} '{word}\\n' >>{at}/log && {printf} . >&9");
        // Opening a FIFO both ways cannot block. With that closed again, the caller is its only
        // writer. A shell would keep a copy if the closing were one more redirection of the block.
        let close = dialect.close(7);
        let go = format!("{{ {close}; {builtin} read -r _tmuxkit; }} 7<>{at}/go <{at}/go");
        format!("{} && {go} && {}", log("ready"), log("begun"))
    }

    fn in_sh(&self) -> String {
        let Self { dialect, at, .. } = self;
        let builtin = dialect.builtin();
        let printf = dialect.printf();
        // ksh makes its pipes from sockets.
        let piped = |fd| format!("{builtin} test -p /dev/fd/{fd} -o -S /dev/fd/{fd}");
        let stdout_piped = piped(1);
        let stderr_piped = piped(2);
        // Output that goes through a program such as `tee` comes late, so the markers follow it.
        let show = |marker: String| {
            let print = format!("{printf} {marker}");
            format!("if {stdout_piped}; then {print}; else {print} >/dev/tty; fi")
        };
        let start = show(self.markers.start());
        let end = show(self.markers.end());
        let note_split = format!(
            "if {{ {stdout_piped} || {stderr_piped}; }} && \
             {builtin} test ! /dev/fd/1 -ef /dev/fd/2; then {printf} 'split\\n' >>{at}/log; fi"
        );
        // This keeps a shell's trace out of the job's output.
        let quietly = |commands: String| format!("{{ {commands}; }} 2>/dev/null");
        let unset = format!("{builtin} unset {LEAD_NAMES}");
        let handshake = quietly(format!("{} && {unset}", Self::handshake(*dialect, at)));
        // FreeBSD has no `/dev/fd/8`. The dot keeps zsh from testing the descriptor instead.
        let has_name = quietly(format!("{builtin} test -f /dev/./fd/8"));
        // In a POSIX shell, `command` also keeps a syntax error from ending the script.
        let source = format!(
            "if {has_name}; then {builtin} \\. /dev/./fd/8; \
             else {builtin} eval \"$(\\command -p cat <&8)\"; fi"
        );
        // The shell keeps a copy of what it closes like this, which no program inherits.
        let command = format!("{source} 9>&-");
        let command = match dialect {
            Dialect::Zsh => {
                // zsh can leave `$?` at 0 after an interrupted loop.
                let interrupted = quietly(format!(
                    "if (( TRY_BLOCK_INTERRUPT > 0 )); \
                     then {printf} '130\\n' >>{at}/log; {end}; fi"
                ));
                format!("{{ {command}; }} always {{ {interrupted}; }}")
            }
            // bash 3.2 hides only its copies of the standard descriptors from programs. So there
            // the FIFO is stdin for an instant, while descriptor 7 stands in for that.
            Dialect::Bash => format!(
                "if {}; then {{ {}; {source}; }} 7<&0 <&9 <&7; else {command}; fi",
                quietly(IS_BASH_3.into()),
                quietly(r"\exec 7<&- 9>&-".into()),
            ),
            // In ash, `command` also catches the error of a child that finds its terminal gone,
            // and that child then spins for ever. So there an error ends the script, like Ctrl-C.
            Dialect::Posix => format!(
                "if {}; then \\. /dev/./fd/8 9>&-; else {command}; fi",
                quietly(format!("{IS_BUSYBOX} && {has_name}")),
            ),
            Dialect::Fish => command,
        };
        let finish = quietly(format!("{printf} '%s\\n' \"$?\" >>{at}/log; {end}"));
        format!(
            "{{ {note_split}; {start}; \
             if {handshake}; then {command}; {finish}; else {unset}; fi; }} \
             9<>{at}/held 8<{at}/command\n"
        )
    }

    /// fish cannot open a FIFO without waiting for its other end. So `sh` does the handshake, and
    /// provides a reader on `held` until fish has that open. The reader is then killed, because one
    /// that started late would wait for ever for fish to come back.
    ///
    /// fish drops job control while sourcing, and tmux would then not see what is in front. It
    /// gives no status for a job stopped by Ctrl-Z. It keeps a block's file open even once the
    /// redirection is replaced. It lets no function be called `set`, `status` or `test`.
    fn in_fish(&self) -> String {
        const STOPPED: &str = "(builtin jobs | builtin string match -e stopped | builtin count)";
        let at = &self.at;
        let start = self.markers.start();
        let end = self.markers.end();
        let sh = |commands: &str| {
            let quoted = commands.replace('\\', r"\\").replace('\'', r"\'");
            format!("command /bin/sh -c '{quoted}'")
        };
        let reader = sh(&format!(
            "(exec >/dev/null 2>&1; read -r _ <{at}/held) & echo $!"
        ));
        let dismiss = sh(r#"kill "$1" 2>/dev/null"#);
        let handshake = Self::handshake(Dialect::Posix, at);
        let receive = sh(&format!(
            "exec 2>/dev/null; kill \"$1\"; exec 9<>{at}/held 8<{at}/command; \
             {handshake} && command -p cat <&8"
        ));
        format!(
            "set -e {LEAD_NAMES}
            set -l __tmuxkit_stopped {STOPPED}
            set -l __tmuxkit_jobs (status is-interactive-job-control; and builtin echo yes)
            set -q __tmuxkit_jobs[1]; and status job-control full
            set -l __tmuxkit_reader ({reader})
            set -l __tmuxkit_opened
            begin
                set __tmuxkit_opened yes
                builtin printf {start} >/dev/tty
                if set -l __tmuxkit_text ({receive} sh $__tmuxkit_reader | builtin string collect -N)
                    builtin eval $__tmuxkit_text
                    set -l ended $status
                    test {STOPPED} -gt $__tmuxkit_stopped; and set ended 148
                    test -d {at}; and builtin echo $ended >>{at}/log
                    builtin printf {end} >/dev/tty
                end
            end 2>{at}/held 2>&1
            set -q __tmuxkit_opened[1]; or {dismiss} sh $__tmuxkit_reader
            set -q __tmuxkit_jobs[1]; and status job-control interactive
            builtin true\n"
        )
    }
}
