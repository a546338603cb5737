//! What a shell is told to do for a job, in each shell's language.
//!
//! A staged job's script is put together from the templates in `scripts/`, where a word between
//! two `@` is a blank. [`Stage`](crate::host::Stage) describes the files that they use.
//!
//! Nothing here may depend on how the user has set the shell up. The line that is typed is
//! printable text, which no key binding takes. Each command's name is quoted against aliases, and
//! called in a way that passes over functions.

use std::path::Path;

use super::command;
use super::marker::{LEAD, Markers};
use crate::base::error::Result;
use crate::command::escape;
use crate::drive::prompt::{Dialect, Facts};

/// What an earlier program has left behind, and would spoil a job's output.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Repairs {
    /// The alternate screen is on, and that has no history.
    pub screen: bool,
    /// The terminal changes what is printed.
    terminal: bool,
}

impl Repairs {
    pub fn of(facts: &Facts, dialect: Dialect) -> Self {
        // zsh's line editor hides some of those modes, so there only the last marker shows them.
        let may_be_hidden = dialect == Dialect::Zsh && !facts.jobs.has_one_just_ended;
        Self {
            screen: facts.view.report.alternate,
            terminal: may_be_hidden || facts.front.terminal.is_some_and(|it| it.garbles_output),
        }
    }
}

/// The script of a staged job.
pub(super) fn text(
    dialect: Dialect,
    stage: &Path,
    markers: Markers,
    repairs: Repairs,
) -> Result<String> {
    let stage = escape::shell(stage)?;
    let repair = if repairs.terminal {
        include_str!("scripts/repair.sh")
    } else {
        ""
    };
    let fill = |template: &str, dialect: Dialect| {
        let command = match dialect {
            Dialect::Bash => include_str!("scripts/command-bash.sh"),
            Dialect::Zsh => include_str!("scripts/command.zsh"),
            Dialect::Posix | Dialect::Fish => include_str!("scripts/command-posix.sh"),
        };
        // What fills a blank may have the blanks that are listed after it.
        let blanks = [
            ("@command@", command),
            ("@repair.sh@", repair),
            ("@handshake.sh@", include_str!("scripts/handshake.sh")),
            ("@report.sh@", include_str!("scripts/report.sh")),
            ("@source.sh@", include_str!("scripts/source.sh")),
            ("@builtin@", dialect.builtin()),
            ("@printf@", dialect.printf()),
            ("@close7@", &dialect.close(7)),
            ("@start@", &markers.start(repairs.screen)),
            ("@end@", &markers.end()),
            ("@stage@", &stage),
        ];
        let fill_in = |text: String, (blank, part)| text.replace(blank, &code(part));
        blanks.into_iter().fold(code(template), fill_in) + "\n"
    };
    if dialect != Dialect::Fish {
        return Ok(fill(include_str!("scripts/job.sh"), dialect));
    }
    let receive = fill(include_str!("scripts/receive.sh"), Dialect::Posix);
    let quoted = format!("'{}'", receive.replace('\\', r"\\").replace('\'', r"\'"));
    Ok(fill(include_str!("scripts/job.fish"), dialect).replace("@receive.sh@", &quoted))
}

/// A template without its comments, its indentation and its last line feed.
fn code(template: &str) -> String {
    let lines = template.lines().map(str::trim);
    Vec::from_iter(lines.filter(|line| !line.starts_with('#'))).join("\n")
}

/// The line that has a shell source the script.
pub(super) fn starting_line(dialect: Dialect, stage: &Path) -> Result<String> {
    let source = match dialect {
        // No function can have this name in these shells.
        Dialect::Posix => r"\.",
        Dialect::Bash | Dialect::Zsh => r"\builtin \.",
        Dialect::Fish => "builtin source",
    };
    Ok(format!("{LEAD}{source} {}/run\r", escape::shell(stage)?))
}

/// The line that logs the status when the script was abandoned.
pub(super) fn logging_line(dialect: Dialect, stage: &Path, saw_ctrl_c: bool) -> Result<String> {
    let (printf, status) = (dialect.printf(), dialect.last_status(saw_ctrl_c));
    let stage = escape::shell(stage)?;
    Ok(format!("{LEAD}{printf} '%s\\n' {status} >>{stage}/log\r"))
}

/// The line that prints the last marker of a typed job that was cut short.
pub(super) fn marking_line(markers: Markers, saw_ctrl_c: bool) -> String {
    let status = Dialect::Posix.last_status(saw_ctrl_c);
    format!("{LEAD}\\command printf {} {status}\r", markers.end())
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

    pub(super) fn printf(self) -> &'static str {
        match self {
            // In mksh it is a program, which `-p` finds whatever `PATH` is.
            Self::Posix => r"\command -p printf",
            Self::Bash | Self::Zsh => r"\builtin printf",
            Self::Fish => "builtin printf",
        }
    }

    /// The word that gives the last status. `saw_ctrl_c` tells whether the terminal has echoed that
    /// key. If it ended a loop, bash 3.2 has 1 for 130, and zsh may have 0 or 2.
    fn last_status(self, saw_ctrl_c: bool) -> &'static str {
        match self {
            Self::Fish => "$status",
            _ if saw_ctrl_c => r#""$(((${BASH_VERSINFO-0}==3||0${ZSH_VERSION:+1})&&$?<3?130:$?))""#,
            _ => r#""$?""#,
        }
    }

    /// The command that closes `descriptor` for good.
    ///
    /// bash undoes the redirections of `builtin exec`. bash 3.2, which macOS has as both `bash` and
    /// `sh`, loses its place in a sourced file, and exits, whenever `exec` is the last builtin that
    /// a `command` has run.
    fn close(self, descriptor: u8) -> String {
        const IS_BASH_3: &str = r#"\command test "${BASH_VERSINFO-}" = 3"#;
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
        if self == Self::Fish {
            return [command, b"\n"].concat();
        }
        let close = format!("{{ {}; }} 2>/dev/null; ", self.close(8));
        [close.as_bytes(), &command::keeping_status(command), b"\n"].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_has_no_blank_and_no_comment_left() {
        for dialect in [Dialect::Posix, Dialect::Bash, Dialect::Zsh, Dialect::Fish] {
            let repairs = Repairs {
                screen: true,
                terminal: true,
            };
            let script = text(dialect, Path::new("/a dir/x"), Markers { id: 1 }, repairs).unwrap();
            assert!(!script.contains(['@', '#']), "{script}");
            assert!(script.contains(">>'/a dir/x'/log"), "{script}");
        }
    }
}
