//! Scripts for a [`Shell`](super::shell::Shell). Any text goes into one as an argument, or as
//! input.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use bstr::ByteSlice;

use super::tools;

/// The most bytes that one `printf` prints. Where that is a program, its arguments have a limit.
const PRINTED_AT_ONCE: usize = 16 << 10;

pub(crate) struct Script {
    arguments: Vec<u8>,
    body: Vec<u8>,
    /// The programs that the body runs. A shell that lacks one refuses the whole script.
    pub(super) tools: Vec<&'static str>,
}

impl Script {
    /// `body` has its arguments as `$1`, `$2` and so on.
    pub fn new(body: &str) -> Self {
        Self {
            arguments: b"set --".into(),
            body: body.into(),
            tools: tools::used_in(body),
        }
    }

    /// A script that runs `command` as it would run here, apart from its stdin.
    pub fn running(command: &Command) -> Self {
        let mut body = Vec::new();
        if let Some(dir) = command.get_current_dir() {
            body.extend([b"cd ", &quoted(dir.as_ref())[..], b" || exit; "].concat());
        }
        for (name, value) in command.get_envs() {
            body.extend(match value {
                Some(value) => [b"export ", name.as_bytes(), b"=", &quoted(value), b"; "].concat(),
                None => [b"unset ", name.as_bytes(), b"; "].concat(),
            });
        }
        body.extend(br#"exec "$@""#);
        let script = Self {
            body,
            ..Self::new("")
        };
        script.arg(command.get_program()).args(command.get_args())
    }

    /// Adds an argument. A shell drops any NUL byte in it.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.arguments.push(b' ');
        self.arguments.extend(quoted(arg.as_ref()));
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// Gives the body `input` as its stdin, and a process of its own.
    pub fn input(self, input: &[u8]) -> Self {
        let mut body = Vec::from(b"{ :\n");
        for chunk in input.chunks(PRINTED_AT_ONCE) {
            body.extend(b"printf '");
            for &byte in chunk {
                match byte {
                    b' '..=b'~' if !br"'\%-".contains(&byte) => body.push(byte),
                    _ => drop(write!(body, "\\{byte:03o}")),
                }
            }
            body.extend(b"'\n");
        }
        body.extend([b"} | (\n", &self.body[..], b"\n)"].concat());
        Self { body, ..self }
    }

    /// Its text, between what comes `before` it and `after` it.
    pub fn within(&self, before: &str, after: &str) -> Vec<u8> {
        let (before, after) = (before.as_bytes(), after.as_bytes());
        [before, &self.arguments, &self.body, after].join(&b'\n')
    }
}

fn quoted(word: &OsStr) -> Vec<u8> {
    [b"'", &word.as_bytes().replace("'", r"'\''")[..], b"'"].concat()
}
