//! Keeping the developer's settings from a test server's programs.

use std::ffi::OsString;

use crate::base::error::Result;
use crate::command::Command;
use crate::host::Scratch;
use crate::objects::server::Server;

/// What a program needs in order to be found, loaded and measured, and the server's own settings.
const KEPT: [&str; 11] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "LLVM_PROFILE_FILE",
    "TMPDIR",
    "USER",
    "LOGNAME",
    "PWD",
    "PS1",
    "ENV",
    "HISTFILE",
];

/// Each variable that names a folder, and that folder's name.
const FOLDERS: [(&str, &str); 6] = [
    ("HOME", "home"),
    ("XDG_CONFIG_HOME", "config"),
    ("XDG_DATA_HOME", "data"),
    ("XDG_STATE_HOME", "state"),
    ("XDG_CACHE_HOME", "cache"),
    ("XDG_RUNTIME_DIR", "runtime"),
];

/// Replaces the environment that `server` gives its programs. Their folders are made in `dir`.
pub(super) fn isolate(server: &Server, dir: &Scratch) -> Result<()> {
    let is_linux = server.tmux.host().is_linux();
    let locale = if is_linux { "C.UTF-8" } else { "en_US.UTF-8" };
    let mut variables: Vec<(&str, OsString)> = vec![
        ("LANG", locale.into()),
        ("TZ", "UTC0".into()),
        // From 3.6 tmux sets this in every pane.
        ("COLORTERM", "truecolor".into()),
    ];
    for (variable, name) in FOLDERS {
        variables.push((variable, dir.make_dir(name)?.into()));
    }

    let set = || Command::new("set-environment").arg("-g");
    let inherited = server.environment().all()?.into_keys();
    let unwanted = inherited.filter(|name| !KEPT.iter().any(|kept| name == kept));
    server
        .call()
        .then_all(unwanted.map(|name| set().arg("-u").operand(name)))
        .then_all(
            variables
                .iter()
                .map(|(name, value)| set().arg(name).arg(value)),
        )
        .then(Command::new("set-option").args(["-s", "default-terminal", "tmux-256color"]))
        // By default a new session takes `DISPLAY` and the like from the process that makes it.
        .then(Command::new("set-option").args(["-g", "update-environment", ""]))
        .run()
}
