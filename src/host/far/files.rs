//! Files and folders on the far side.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::link::lock;
use super::{Far, Script, explain, succeeded};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::random::random;
use crate::host::{Fault, cannot_run};

/// A folder that only the far user can enter. It is removed on drop, unless it is kept.
#[derive(Debug)]
pub(crate) struct Folder {
    pub(in crate::host) far: Arc<Far>,
    pub path: PathBuf,
    pub is_kept: bool,
}

/// A path in `parent` that nothing has, and that any shell reads as it stands if it does `parent`.
pub(super) fn fresh_path(parent: &Path, prefix: &str) -> PathBuf {
    parent.join(format!("{prefix}{:012x}", random()))
}

impl Drop for Folder {
    fn drop(&mut self) {
        if !self.is_kept {
            self.far
                .tidy(&Script::new(r#"rm -rf "$1""#).arg(&self.path));
        }
    }
}

impl Far {
    /// Starts a script whose failure would change nothing. It neither waits nor connects for that.
    pub(super) fn tidy(&self, script: &Script) {
        let deadline = self.deadline();
        let link = lock(&self.link).clone();
        if link.is_up()
            && let Ok(mut shell) = link.take(deadline)
            && shell.post(script, deadline)
        {
            link.put(shell);
        }
    }

    pub fn folder(self: &Arc<Self>, parent: &Path, prefix: &str) -> Result<Folder> {
        let path = fresh_path(parent, prefix);
        self.make_dir(&path)?;
        Ok(Folder {
            far: self.clone(),
            path,
            is_kept: false,
        })
    }

    pub fn make_dir(&self, path: &Path) -> Result<()> {
        let script = Script::new(r#"mkdir -m 700 "$1""#).arg(path);
        self.require(&format!("make the folder {path:?}"), &script)
            .map(drop)
    }

    /// The file's contents, or the far system's complaint.
    pub fn read(
        &self,
        path: &Path,
        limit: usize,
        deadline: Deadline,
    ) -> Result<Result<Vec<u8>>, Fault> {
        let script = Script::new(r#"LC_ALL=C exec cat "$1""#).arg(path);
        let output = self.run_script(&script, limit, deadline)?;
        Ok(succeeded(&format!("read {path:?}"), output))
    }

    pub fn read_own(&self, path: &Path) -> Result<Vec<u8>> {
        let read = self.read(path, usize::MAX, self.deadline());
        read.map_err(|fault| explain(&format!("read {path:?}"), fault))?
    }

    pub fn write(&self, path: &Path, contents: &[u8], append: bool) -> Result<()> {
        let body = if append {
            r#"cat >>"$1""#
        } else {
            r#"cat >"$1""#
        };
        let script = Script::new(body).arg(path).input(contents);
        self.require(&format!("write {path:?}"), &script).map(drop)
    }

    /// Refuses a directory that a program cannot start in.
    pub fn require_dir(&self, dir: &Path) -> Result<()> {
        let script = Script::new(
            r#"cd "$1" 2>/dev/null && exit
            if [ -d "$1" ]; then printf 'Permission denied'
            elif [ -e "$1" ]; then printf 'Not a directory'
            else printf 'No such file or directory'; fi"#,
        );
        let reason = self.require("check a directory", &script.arg(dir))?;
        if reason.is_empty() {
            return Ok(());
        }
        let reason = OsStr::from_bytes(&reason).display();
        let reason = format!("{dir:?} on tmux's machine: {reason}");
        Err(Error::invalid("directory", reason))
    }

    pub fn is_dir(&self, path: &Path) -> Option<bool> {
        self.test(&Script::new(r#"[ -d "$1" ]"#).arg(path))
    }

    pub fn exists(&self, path: &Path) -> Option<bool> {
        self.test(&Script::new(r#"[ -e "$1" ]"#).arg(path))
    }

    pub fn require_file(&self, verb: &str, path: &Path) -> Result<()> {
        let script = Script::new(r#"LC_ALL=C ls -dL "$1""#).arg(path);
        self.require(&format!("{verb} {path:?}"), &script).map(drop)
    }

    pub fn require_appendable(&self, path: &Path) -> Result<()> {
        // Opening a FIFO or a device would block, or end its reader.
        let script = Script::new(r#"[ -e "$1" ] && [ ! -f "$1" ] && [ ! -d "$1" ] || : >>"$1""#);
        self.require(&format!("write {path:?}"), &script.arg(path))
            .map(drop)
    }

    pub fn find_program(&self, binary: &Path) -> Result<PathBuf> {
        if let Some(program) = self.program.get() {
            return Ok(program.clone());
        }
        let script = Script::new(r#"p=$(command -v -- "$1") && [ -x "$p" ] && printf %s "$p""#);
        let found = self.attempt("look for tmux", &script.arg(binary))?.stdout;
        if found.is_empty() {
            let place = format!("not found through {}", self.launcher.name());
            let missing = io::Error::new(io::ErrorKind::NotFound, place);
            return Err(cannot_run(binary.as_os_str(), missing));
        }
        let program = self.facts.dir.join(OsStr::from_bytes(&found));
        Ok(self.program.get_or_init(|| program).clone())
    }

    /// Which of `marks` is the first that the program `name` holds. It is looked for on `PATH`.
    pub fn mark_in_program(
        &self,
        name: &Path,
        marks: &[&str],
        largest: u64,
    ) -> Result<Option<usize>> {
        if let Some(&known) = lock(&self.marks).get(name) {
            return Ok(Some(known));
        }
        // `grep` need not read anything but text, and BusyBox's stops at each NUL.
        let script = Script::new(
            r#"p=$(command -v -- "$1") && [ -f "$p" ] && [ $(wc -c <"$p") -le "$2" ] || exit
            shift 2; export LC_ALL=C; tr -c ' -~' '\n' <"$p" | grep -F "$@""#,
        );
        let script = script.arg(name).arg(largest.to_string());
        let script = marks.iter().fold(script, |script, mark| {
            script.arg("-e").arg(mark.trim_end_matches('\0'))
        });
        let lines = self.attempt("read a program", &script)?.stdout;
        let is_there = |mark: &&str| lines.contains_str(mark.replace('\0', "\n"));
        let found = marks.iter().position(is_there);
        lock(&self.marks).extend(found.map(|found| (name.into(), found)));
        Ok(found)
    }
}
