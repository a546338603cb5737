//! A remote machine's files and folders.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Remote, succeeded};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::files::Attempt;
use crate::host::script::Script;
use crate::host::{Files, Sink};

/// Prints why a program cannot start in the directory `$1`, if it cannot.
const ENTER: &str = r#"cd "$1" 2>/dev/null && exit
if [ -d "$1" ]; then printf 'Permission denied'
elif [ -e "$1" ]; then printf 'Not a directory'
else printf 'No such file or directory'; fi"#;

impl Files for Remote {
    fn absolute(&self, what: &'static str, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
            let reason = format!("{path:?} is empty or holds a NUL byte");
            return Err(Error::invalid(what, reason));
        }
        Ok(self.facts().dir.join(path).components().collect())
    }

    fn current_dir(&self) -> PathBuf {
        self.facts().dir.clone()
    }

    fn temp_dir(&self) -> PathBuf {
        self.facts().temp.clone()
    }

    fn why_not_enter(&self, dir: &Path) -> Result<Option<String>> {
        let reason = self.require("check a directory", &Script::new(ENTER).arg(dir))?;
        let reason = reason.as_bstr();
        Ok((!reason.is_empty()).then(|| format!("{dir:?} on tmux's machine: {reason}")))
    }

    fn exists(&self, path: &Path) -> Result<bool> {
        let script = Script::new(r#"[ ! -e "$1" ] || printf yes"#).arg(path);
        Ok(self.require(&format!("look for {path:?}"), &script)? == b"yes")
    }

    fn is_fifo(&self, path: &Path) -> Result<bool> {
        let script = Script::new(r#"[ ! -p "$1" ] || printf yes"#).arg(path);
        Ok(self.require(&format!("look for {path:?}"), &script)? == b"yes")
    }

    fn require_file(&self, verb: &str, path: &Path) -> Result<()> {
        self.act(verb, path, Script::new(r#"LC_ALL=C ls -dL "$1""#))
    }

    fn touch(&self, path: &Path) -> Result<()> {
        let script = Script::new(r#"[ -e "$1" ] && [ ! -f "$1" ] && [ ! -d "$1" ] || : >>"$1""#);
        self.act("write", path, script)
    }

    fn make_dir(&self, path: &Path) -> Result<()> {
        self.act("make the folder", path, Script::new(r#"mkdir -m 700 "$1""#))
    }

    fn remove_dir(&self, path: &Path) {
        self.tidy(&Script::new(r#"rm -rf "$1""#).arg(path));
    }

    fn read(&self, path: &Path, limit: usize, deadline: Deadline) -> Attempt<Vec<u8>> {
        let script = Script::new(r#"LC_ALL=C exec cat "$1""#).arg(path);
        self.run_script(&script, limit, deadline).map(succeeded)
    }

    fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        self.act("write", path, Script::new(r#"cat >"$1""#).input(contents))
    }

    fn create(&self, path: &Path, flags: i32, deadline: Deadline) -> Attempt<Sink> {
        let append_flag = if self.facts().is_linux { 0x400 } else { 0x8 };
        let redirection = if flags & append_flag == 0 { ">" } else { ">>" };
        let script = Script::new(&format!(r#": {redirection}"$1""#)).arg(path);
        let made = succeeded(self.run_script(&script, usize::MAX, deadline)?);
        let (remote, path) = (self.clone(), path.to_owned());
        let add: Sink = Box::new(move |bytes, deadline| {
            let script = Script::new(r#"cat >>"$1""#).arg(&path).input(bytes);
            let added = succeeded(remote.run_script(&script, usize::MAX, deadline)?).map(drop);
            Ok(added.map_err(|cause| Error::io(format!("write {path:?}"), cause))?)
        });
        Ok(made.map(|_| add))
    }
}

impl Remote {
    /// Runs a `script` whose last argument is `path`. `verb` says in an error what it does to that.
    pub(super) fn act(&self, verb: &str, path: &Path, script: Script) -> Result<()> {
        let action = format!("{verb} {path:?}");
        self.require(&action, &script.arg(path)).map(drop)
    }
}
