//! What is known of each shell: how to recognize it, its options, and its line editor.

use bstr::ByteSlice;

use crate::host::{Leader, Terminal};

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
    pub const MARKS: [(&str, Self); 7] = [
        ("GNU bash, version %s", Self::Bash),
        ("TRY_BLOCK_INTERRUPT\0", Self::Zsh),
        ("FISH_DEBUG_OUTPUT\0", Self::Fish),
        ("@(#)MIRBSD KSH", Self::Mksh),
        (".sh.subscript\0", Self::Ksh),
        ("BusyBox is a multi-call binary", Self::Busybox),
        ("Maximum function recursion depth", Self::Dash),
    ];

    /// By the name of a program's file, which may end in a version as `zsh-5.9` and `ksh93` do.
    pub fn named(program: &[u8]) -> Option<Self> {
        let name = program.strip_suffix(b"-static").unwrap_or(program);
        match name.trim_end_with(|letter| letter.is_ascii_digit() || ".-".contains(letter)) {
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

    /// Whether `leader` was started to take commands from its terminal, and not from a script or a
    /// `-c` line.
    pub fn is_interactive(self, leader: &Leader) -> bool {
        let mut args = leader.args.iter().map(Vec::as_slice);
        let called = args.next().unwrap_or_default();
        if self == Self::Busybox {
            let applet = match base_name(called) {
                name if name.starts_with(b"busybox") => args.next().unwrap_or_default(),
                name => name,
            };
            if Self::named(applet).is_none() {
                return false;
            }
        }
        match self {
            Self::Fish => fish_is_interactive(args, leader.args_are_words),
            _ => sh_is_interactive(args),
        }
    }
}

/// A program's name without its folder, or the dash that marks a login shell.
fn base_name(called: &[u8]) -> &[u8] {
    let name = called.rsplit_str("/").next().unwrap_or(called);
    name.strip_prefix(b"-").unwrap_or(name)
}

fn sh_is_interactive<'a>(mut args: impl Iterator<Item = &'a [u8]>) -> bool {
    // With `-s`, what follows the options is not a script's name.
    let mut reads_stdin = false;
    while let Some(arg) = args.next() {
        match arg {
            b"--" | b"-" => return reads_stdin || args.next().is_none(),
            b"--rcfile" | b"--init-file" | b"--emulate" => drop(args.next()),
            [b'-', b'-', ..] => {}
            [sign @ (b'-' | b'+'), letters @ ..] => {
                // zsh and ksh take an option's name in the same word, as in `-onoclobber`.
                let joined = letters.starts_with(b"o") && letters.len() > 2;
                if joined {
                    continue;
                }
                if letters.contains(&b'c') {
                    return false;
                }
                reads_stdin |= *sign == b'-' && letters.contains(&b's');
                for _ in letters.iter().filter(|letter| b"oO".contains(letter)) {
                    args.next();
                }
            }
            _ => return reads_stdin,
        }
    }
    true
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
