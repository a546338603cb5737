//! What is known of each shell: how to recognize it, its options, and its line editor.

use std::path::Path;

use bstr::ByteSlice;

use crate::base::error::Result;
use crate::host::{Entry, Host, Leader, Terminal};

/// The language that a shell speaks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::drive) enum Dialect {
    Posix,
    Bash,
    Zsh,
    Fish,
}

/// Shells that behave alike at a prompt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Family {
    /// Some POSIX shell, which may or may not have a line editor.
    Sh,
    Dash,
    /// One program that is many, of which only some are shells.
    Busybox,
    Ksh,
    Mksh,
    Bash,
    Zsh,
    Fish,
}

impl Family {
    /// Text in each shell's file that other programs have no reason to hold.
    const MARKS: [(&str, Self); 7] = [
        ("GNU bash, version %s", Self::Bash),
        ("TRY_BLOCK_INTERRUPT\0", Self::Zsh),
        ("FISH_DEBUG_OUTPUT\0", Self::Fish),
        ("@(#)MIRBSD KSH", Self::Mksh),
        (".sh.subscript\0", Self::Ksh),
        ("BusyBox is a multi-call binary", Self::Busybox),
        ("Maximum function recursion depth", Self::Dash),
    ];

    /// By the name of a program, or else by what its `file` holds.
    pub fn of(host: &Host, program: &[u8], file: Option<&Path>) -> Result<Option<Self>> {
        let named = Self::named(program);
        // Any shell may be installed as `sh`.
        let (Some(Self::Sh) | None, Some(file)) = (named, file) else {
            return Ok(named);
        };
        let found = host.mark_in_program(file, &Self::MARKS.map(|(mark, _)| mark))?;
        let found = found.and_then(|found| Self::MARKS.get(found));
        Ok(found.map(|(_, family)| *family).or(named))
    }

    /// By the name of a program.
    pub fn named(program: &[u8]) -> Option<Self> {
        match unversioned(program) {
            b"sh" | b"ash" => Some(Self::Sh),
            b"dash" => Some(Self::Dash),
            b"busybox" => Some(Self::Busybox),
            b"ksh" | b"oksh" | b"pdksh" => Some(Self::Ksh),
            b"mksh" => Some(Self::Mksh),
            b"bash" => Some(Self::Bash),
            b"zsh" => Some(Self::Zsh),
            b"fish" => Some(Self::Fish),
            _ => None,
        }
    }

    pub fn dialect(self) -> Dialect {
        match self {
            Self::Bash => Dialect::Bash,
            Self::Zsh => Dialect::Zsh,
            Self::Fish => Dialect::Fish,
            _ => Dialect::Posix,
        }
    }

    /// Whether the terminal has the modes that this shell's line editor gives it. A `read` of one
    /// key also leaves line mode and may turn the echo off, but it changes nothing else.
    pub fn is_editing(self, terminal: Terminal) -> bool {
        let signed = match self {
            Self::Bash | Self::Fish => !terminal.maps_return && terminal.signals,
            Self::Zsh => terminal.maps_line_feed,
            Self::Ksh | Self::Mksh => !terminal.maps_return,
            Self::Busybox => !terminal.signals,
            // libedit, which dash can be built with, maps line feeds as zsh does.
            Self::Dash => terminal.maps_line_feed,
            Self::Sh => terminal.maps_line_feed || !terminal.maps_return || !terminal.signals,
        };
        signed && !terminal.canonical && !terminal.echoes
    }

    /// Whether those modes also show that no child of the shell has set them. Only fish's differ
    /// from readline's and libedit's, and it has such a child while it first makes its completions.
    pub fn is_surely_editing(self, terminal: Terminal) -> bool {
        self == Self::Fish && self.is_editing(terminal) && !terminal.extended
    }

    /// Whether the shell may leave the terminal in line mode at its prompt.
    pub fn may_lack_an_editor(self, leader: &Leader) -> bool {
        match self {
            Self::Sh | Self::Dash | Self::Ksh => true,
            Self::Bash => leader.args.iter().any(|arg| arg == b"--noediting"),
            _ => false,
        }
    }

    /// Where a shell of this family takes its commands from, if it was started with `args`.
    /// `are_words` tells whether those have been split at every space.
    pub fn source(self, args: &[Vec<u8>], are_words: bool) -> Source {
        let is_multi_call = self == Self::Busybox && called_name(args).starts_with(b"busybox");
        let args = args.get(is_multi_call.into()..).unwrap_or_default();
        let options = args.iter().skip(1).map(Vec::as_slice);
        match self {
            Self::Busybox if Self::named(called_name(args)).is_none() => Source::Script,
            Self::Fish if fish_is_interactive(options.clone(), are_words) => Source::Terminal,
            Self::Fish => Source::Script,
            _ => source_of_sh(options),
        }
    }
}

/// Where a shell takes its commands from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Source {
    Terminal,
    /// A file or a `-c` line.
    Script,
    /// The same, in a shell that `-i` has made interactive all the same.
    InteractiveScript,
}

/// Whether a process with these arguments is an interactive shell that is given no job. The options
/// of each are enough like those of `sh`.
pub(super) fn is_foreign_shell(args: &[Vec<u8>]) -> bool {
    const NAMES: [&[u8]; 8] = [
        b"csh", b"tcsh", b"nu", b"xonsh", b"elvish", b"pwsh", b"ion", b"murex",
    ];
    // xonsh is a script.
    let is_interpreted = unversioned(called_name(args)).eq_ignore_ascii_case(b"python");
    let args = args.get(is_interpreted.into()..).unwrap_or_default();
    let source = || Family::Sh.source(args, false);
    NAMES.contains(&unversioned(called_name(args))) && source() != Source::Script
}

/// Whether a process with these arguments is an interactive shell of any kind.
pub(in crate::drive) fn is_interactive_shell(args: &[Vec<u8>]) -> bool {
    let name = called_name(args);
    let family = Family::named(name).or((unversioned(name) == b"yash").then_some(Family::Sh));
    is_foreign_shell(args) || family.is_some_and(|it| it.source(args, false) != Source::Script)
}

/// Whether a process is an interactive shell under some other name. This reads its file.
pub(in crate::drive) fn is_renamed_shell(host: &Host, process: &Entry) -> Result<bool> {
    let file = host.file_of(process);
    let family = Family::of(host, called_name(&process.args), file.as_deref())?;
    Ok(family.is_some_and(|family| family.source(&process.args, false) != Source::Script))
}

/// The name that a process was called by, without its folder, the dash that marks a login shell, or
/// the title that some programs put after a colon.
pub(in crate::drive) fn called_name(args: &[Vec<u8>]) -> &[u8] {
    let called = args.first().map_or(&[][..], Vec::as_slice);
    let called = called.split_once_str(": ").map_or(called, |(name, _)| name);
    let name = called.rsplit_once_str("/").map_or(called, |(_, name)| name);
    name.strip_prefix(b"-").unwrap_or(name)
}

/// A program's name without the version that it may end in, as `zsh-5.9` and `ksh93` do.
fn unversioned(program: &[u8]) -> &[u8] {
    let name = program.strip_suffix(b"-static").unwrap_or(program);
    name.trim_end_with(|letter| letter.is_ascii_digit() || ".-".contains(letter))
}

fn source_of_sh<'a>(mut args: impl Iterator<Item = &'a [u8]>) -> Source {
    let mut flags = Vec::new();
    let has_operand = loop {
        match args.next() {
            Some(b"--" | b"-") => break args.next().is_some(),
            Some(b"--rcfile" | b"--init-file" | b"--emulate") => drop(args.next()),
            // zsh and ksh take an option's name in the same word, as in `-onoclobber`.
            Some([b'-', b'-', ..] | [b'-' | b'+', b'o', _, _, ..]) => {}
            Some([sign @ (b'-' | b'+'), letters @ ..]) => {
                flags.extend(letters.iter().filter(|&&it| *sign == b'-' || it == b'c'));
                for _ in letters.iter().filter(|letter| b"oO".contains(letter)) {
                    args.next();
                }
            }
            operand => break operand.is_some(),
        }
    };
    // With `-s`, what follows the options is not a script's name.
    if !flags.contains(&b'c') && (!has_operand || flags.contains(&b's')) {
        Source::Terminal
    } else if flags.contains(&b'i') {
        Source::InteractiveScript
    } else {
        Source::Script
    }
}

fn fish_is_interactive<'a>(mut args: impl Iterator<Item = &'a [u8]>, are_words: bool) -> bool {
    const LONG_WITH_VALUE: [&[u8]; 7] = [
        b"init-command",
        b"features",
        b"debug",
        b"debug-output",
        b"debug-stack-frames",
        b"profile",
        b"profile-startup",
    ];
    const SHORT_WITH_VALUE: &[u8] = b"cCdDfop";
    while let Some(arg) = args.next() {
        // Where such a command ends cannot be told from its words.
        if are_words && (arg.starts_with(b"-C") || arg.starts_with(b"--init-command")) {
            return true;
        }
        match arg {
            b"--" => return args.next().is_none(),
            [b'-', b'-', name @ ..] if name.starts_with(b"command") => return false,
            [b'-', b'-', name @ ..] if LONG_WITH_VALUE.contains(&name) => drop(args.next()),
            [b'-', b'-', ..] => {}
            [b'-', letters @ ..] => {
                let valued = letters.find_byteset(SHORT_WITH_VALUE);
                match valued.map(|at| &letters[at..]) {
                    Some([b'c', ..]) => return false,
                    Some([_]) => drop(args.next()),
                    _ => {}
                }
            }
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
            ("/opt/bash-5.2", true),
            ("bash -s x", true),
            ("busybox ash", true),
            ("-tcsh", true),
            ("nu --login", true),
            ("/usr/bin/python3.11 /usr/bin/xonsh -l", true),
            ("python3 /usr/bin/xonsh build.xsh", false),
            ("fish -C ls", true),
            ("sh -ec make", false),
            ("sh build.sh -i", false),
            ("busybox sh build.sh", false),
            ("busybox vi", false),
            ("busybox", false),
            ("ssh", false),
        ] {
            let args = Vec::from_iter(line.split(' ').map(Vec::from));
            assert_eq!(is_interactive_shell(&args), interactive, "{line}");
        }
    }
}
