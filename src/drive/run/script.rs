//! What [`Pane::run`](crate::Pane::run) has a shell do, in each shell's language.
//!
//! Nothing here may depend on how the user has set the shell up. What is typed is printable text,
//! which no key binding takes. Each command's name is quoted against aliases, and called in a way
//! that passes over functions. [`Stage`](crate::host::Stage) describes the files.

use bstr::ByteSlice;

use crate::drive::prompt::Dialect;

/// How a typed line starts. A line editor in vi's command mode takes the `i` for a key and starts
/// inserting, so the shell reads an assignment to one of two names, and both are harmless. The
/// space keeps the line out of most shells' history.
const LEAD: &str = " i_tmuxkit= ";
/// Those two names. A POSIX shell keeps what is assigned in front of `.`.
const LEAD_NAMES: &str = "i_tmuxkit _tmuxkit";

/// The script for one run.
pub(super) struct Script {
    pub dialect: Dialect,
    /// The folder, quoted for the shell.
    pub at: String,
    /// What is printed before and after the command.
    pub marker: String,
}

/// Whether `row` is the last marker of some run.
pub(in crate::drive) fn is_last_marker(row: &[u8]) -> bool {
    row.starts_with_str("[/tmuxkit") && row.ends_with_str("]")
}

impl Dialect {
    /// What goes before the name of a builtin, so that no function of that name is called.
    fn builtin(self) -> &'static str {
        match self {
            Self::Posix => r"\command",
            Self::Bash | Self::Zsh => r"\builtin",
            Self::Fish => "builtin",
        }
    }

    fn printf(self) -> String {
        // In mksh it is a program, which `-p` finds whatever `PATH` is.
        let standard_path = if self == Self::Posix { " -p" } else { "" };
        format!("{}{standard_path} printf", self.builtin())
    }
}

impl Script {
    /// The line that starts the script.
    pub fn starting_line(&self) -> String {
        let source = match self.dialect {
            // No function can have this name in these shells.
            Dialect::Posix => r"\.",
            Dialect::Bash | Dialect::Zsh => r"\builtin \.",
            Dialect::Fish => "builtin source",
        };
        format!("{LEAD}{source} {}/run", self.at)
    }

    /// The line that records the status when the script was abandoned. The command may have
    /// replaced the shell with one of another `dialect`.
    pub fn status_line(&self, dialect: Dialect) -> String {
        let status = match dialect {
            Dialect::Fish => "$status",
            _ => "$?",
        };
        let printf = dialect.printf();
        format!(r"{LEAD}{printf} '%s\n' {status} >>{}/status", self.at)
    }

    pub fn text(&self) -> String {
        match self.dialect {
            Dialect::Fish => self.in_fish(),
            _ => self.in_sh(),
        }
    }

    /// The command that prints the first marker, having erased any old text below the cursor.
    /// `printf` puts each marker together, so a shell's trace never shows one.
    fn begin(&self) -> String {
        format!(
            r"{} '\r\033[J[%s]\n' {}",
            self.dialect.printf(),
            self.marker
        )
    }

    /// The command that prints the last marker, having ended any escape sequence left open.
    fn end(&self) -> String {
        let printf = self.dialect.printf();
        format!(r"{printf} '\033\134\n[/%s]\n' {}", self.marker)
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
        let show =
            |marker| format!("if {stdout_piped}; then {marker}; else {marker} >/dev/tty; fi");
        let begin = show(self.begin());
        let end = show(self.end());
        let note_split = format!(
            "if {{ {stdout_piped} || {stderr_piped}; }} && \
             {builtin} test ! /dev/fd/1 -ef /dev/fd/2; then {builtin} true >{at}/split; fi"
        );
        // A command whose redirection fails is not run, which is how the gate stops it.
        let command = format!(r"\. {at}/command 8>{at}/gate/in 8>&- 9>&-");
        let source = match dialect {
            // zsh can leave `$?` at 0 after an interrupted loop.
            Dialect::Zsh => format!(
                "{{ {builtin} {command}; }} always {{ {{ if (( TRY_BLOCK_INTERRUPT > 0 )); \
                 then {printf} '130\\n' >&8; {end}; fi; }} 2>/dev/null; }}"
            ),
            // `command` keeps a syntax error from ending the script.
            _ => format!(r"\command {command}"),
        };
        // Opening the FIFO both ways cannot block, even if the caller has died.
        format!(
            "{{ {builtin} unset {LEAD_NAMES}; {note_split}; {begin}; {source}; \
             {{ {printf} '%s\\n' \"$?\" >&8; {end}; }} 2>/dev/null; }} \
             9<>{at}/held 8>>{at}/status\n"
        )
    }

    /// fish drops job control while sourcing, and tmux would then not see what is in front. It
    /// gives no status for a job stopped by Ctrl-Z. It keeps a block's file open even once the
    /// redirection is replaced. It lets no function be called `set`, `status` or `test`.
    fn in_fish(&self) -> String {
        const STOPPED: &str = "(builtin jobs | builtin string match -e stopped | builtin count)";
        let at = &self.at;
        let begin = self.begin();
        let end = self.end();
        format!(
            "begin
                set -e {LEAD_NAMES}
                set -l __tmuxkit_stopped {STOPPED}
                set -l __tmuxkit_jobs (status is-interactive-job-control; and builtin echo yes)
                set -q __tmuxkit_jobs[1]; and status job-control full
                {begin} >/dev/tty
                builtin true >{at}/gate/in; and builtin source {at}/command
                set -l ended $status
                test {STOPPED} -gt $__tmuxkit_stopped; and set ended 148
                test -d {at}; and builtin echo $ended >{at}/status
                set -q __tmuxkit_jobs[1]; and status job-control interactive
                {end} >/dev/tty
            end 2>{at}/held 2>&1\n"
        )
    }
}
