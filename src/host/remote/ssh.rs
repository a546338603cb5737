//! Keeping the user's ssh config from changing what our `ssh` does, and that from harming theirs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::host::child;

/// What every `ssh` is told first, so that neither the caller's options nor a config file can
/// change it. None of it touches how a host or a user is verified.
const OPTIONS: [&str; 6] = [
    "BatchMode=yes",
    "ControlPersist=no",
    // The user's own connections may be listening on those ports.
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
    "EscapeChar=none",
];

/// The same, from OpenSSH 8.7. An older one refuses these, also in a config file.
const NEWER_OPTIONS: [&str; 3] = [
    "SessionType=default",
    "StdinNull=no",
    "ForkAfterAuthentication=no",
];

/// Writes `$2` to the program `$1`, and tells whether that runs and whether `ssh` takes the other
/// arguments. A file that this process had open for writing could be too busy to run.
const PREPARE: &str = r#"printf %s "$2" >"$1" && chmod 700 "$1" && "$1" -c : && echo shell
shift 2; ssh -F /dev/null -G "$@" unused >/dev/null && echo options"#;

/// How each `ssh` of one link is started.
#[derive(Debug, Default)]
pub(super) struct SshSetup {
    has_newer_options: bool,
    /// The shell through which it starts the `ssh` for a jump host.
    proxy_shell: Option<PathBuf>,
}

impl SshSetup {
    /// Finds out what this machine's `ssh` takes. `dir` must last as long as any that is started.
    pub fn prepare(dir: &Path, deadline: Deadline) -> Self {
        let proxy_shell = dir.join("shell");
        let users = env::var("SHELL").ok().filter(|shell| !shell.is_empty());
        let users = shell_words::quote(users.as_deref().unwrap_or("/bin/sh"));
        let text = include_str!("proxy-shell.sh").replace("@shell@", &users);
        let mut sh = Command::new("/bin/sh");
        sh.args(["-c", PREPARE, "sh"]).arg(&proxy_shell).arg(text);
        sh.args(as_options(NEWER_OPTIONS)).stdin(Stdio::null());
        // Whatever stops this stops the first `ssh` too, which reports it.
        let said = child::run(sh, &[], usize::MAX, deadline).unwrap_or_default();
        Self {
            has_newer_options: said.stdout.contains_str("options"),
            proxy_shell: said.stdout.contains_str("shell").then_some(proxy_shell),
        }
    }

    /// The same, for an `ssh` that may be started after the link's folder has gone.
    pub fn without_files(&self) -> Self {
        Self {
            proxy_shell: None,
            ..*self
        }
    }

    /// An `ssh` with the options that must come first.
    pub fn command(&self) -> Command {
        let mut ssh = Command::new("ssh");
        ssh.args(as_options(OPTIONS));
        if self.has_newer_options {
            ssh.args(as_options(NEWER_OPTIONS));
        }
        // The `ssh` for a jump host is not given our options, and must not ask either.
        ssh.env("SSH_ASKPASS", "false")
            .env("SSH_ASKPASS_REQUIRE", "force")
            .envs(self.proxy_shell.iter().map(|shell| ("SHELL", shell)));
        ssh
    }
}

pub(super) fn as_options<const N: usize>(options: [&str; N]) -> impl Iterator<Item = &str> {
    options.into_iter().flat_map(|option| ["-o", option])
}
