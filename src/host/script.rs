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
        // In OpenBSD's shell `printf` is a program, and `ps` would show a password in its
        // arguments.
        if input.len() <= PRINTED_AT_ONCE {
            body.extend(br#"if [ "${KSH_VERSION-}" ]; then print -n -- "#);
            body.extend(escaped(input, "0"));
            body.extend([b"\nelse printf ", &escaped(input, "")[..], b"; fi\n"].concat());
        } else {
            for chunk in input.chunks(PRINTED_AT_ONCE) {
                body.extend([b"printf ", &escaped(chunk, "")[..], b"\n"].concat());
            }
        }
        body.extend([b"} | (\n", &self.body[..], b"\n)"].concat());
        Self { body, ..self }
    }

    /// Gives the body what `source` prints as its stdin, which ends when that does.
    pub fn fed_by(mut self, source: &Self) -> Self {
        self.tools.extend(&source.tools);
        let body = [&source.within("(", ") | (\n")[..], &self.body, b"\n)"].concat();
        Self { body, ..self }
    }

    /// Its text, between what comes `before` it and `after` it.
    pub fn within(&self, before: &str, after: &str) -> Vec<u8> {
        let (before, after) = (before.as_bytes(), after.as_bytes());
        [before, &self.arguments, &self.body, after].join(&b'\n')
    }
}

/// `bytes` as a quoted format. An octal number starts with a backslash and `lead`.
fn escaped(bytes: &[u8], lead: &str) -> Vec<u8> {
    let mut word = vec![b'\''];
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !br"'\%-".contains(&byte) => word.push(byte),
            _ => drop(write!(word, "\\{lead}{byte:03o}")),
        }
    }
    word.push(b'\'');
    word
}

fn quoted(word: &OsStr) -> Vec<u8> {
    [b"'", &word.as_bytes().replace("'", r"'\''")[..], b"'"].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// mksh is like OpenBSD's shell in having no `printf` of its own.
    #[test]
    fn short_input_is_in_no_programs_arguments() {
        let input = Vec::from_iter((0..=u8::MAX).chain(*b"\x001\n"));
        let script = Script::new("/bin/cat")
            .input(&input)
            .within("PATH=/nowhere", "");
        let script = OsStr::from_bytes(&script);
        for shell in ["sh", "mksh"] {
            match Command::new(shell).arg("-c").arg(script).output() {
                Err(_) if std::env::var_os("CI").is_none() => {
                    let _ = writeln!(std::io::stderr(), "skipped: {shell} is not installed");
                }
                output => assert_eq!(output.unwrap().stdout, input, "{shell}"),
            }
        }
    }
}
