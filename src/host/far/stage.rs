//! A [`Stage`](crate::host::Stage) on the far side.
//!
//! A shell cannot open a FIFO without waiting. So each question about one is a command that ends if
//! the answer is yes, and is given a moment to.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bstr::ByteSlice;

use super::files::fresh_path;
use super::link::{Link, lock};
use super::{Far, Folder, Script, Shell, explain, succeeded};
use crate::base::error::Result;
use crate::base::text::digits;
use crate::host::{Fault, Output};

const ACTION: &str = "stage the command";

/// Defines `tk_within SECONDS COMMAND...`, which succeeds only if the command does so in that time.
/// It waits for both of its children, because in a container nobody may ever reap an orphan.
const WITHIN: &str = r#"tk_within() {
    sleep "$1" & timer=$!; shift
    { "$@" && kill -KILL $timer; } & job=$!
    wait $timer; timed=$?
    kill -KILL $job; wait $job
    [ $timed -gt 128 ]
} 2>/dev/null"#;

/// Prints whether `held` is released, how old the log is, and the log. It prints nothing if the
/// folder has gone. POSIX has no way to tell a file's age, so that is 0 where `stat` does not.
const REPORT: &str = r#"[ -p "$1/held" ] || exit 0
tk_drain() { exec 5<>"$1/held" 6<"$1/held"; exec 5<&-; while read -r _; do :; done <&6; }
state=released
tk_has_status() { while read -r line; do case $line in [0-9]*) return 0; esac; done; return 1; }
tk_has_status <"$1/log" || tk_within 0.05 tk_drain "$1" || state=held
written=$(stat -c %Y "$1/log" || stat -f %m "$1/log") && now=$(date +%s) && age=$((now - written))
log=$(cat "$1/log" && echo .) || { [ ! -e "$1/log" ]; exit; }
printf '%s %s %s' $state "${age:-0}" "${log%.}""#;

/// Defines `tk_await PATTERN`, which waits a moment for such a line in the log of the stage `$1`,
/// and `tk_show`, which prints that log.
const AWAIT: &str = r#"log=$1/log; tk_await() {
    for pause in 0.001 0.002 0.004 0.008 0.015 0; do
        while read -r line; do case $line in $1) return 0; esac; done <"$log"
        sleep $pause
    done
    return 1
}
tk_show() { while read -r line; do echo "$line"; done <"$log"; }"#;

/// What a stage's files show.
pub(in crate::host) struct Report {
    pub is_released: bool,
    pub age: Duration,
    pub log: Vec<u8>,
}

/// A shell that holds a stage's `go` open on descriptor 7, for as long as this lives.
#[derive(Debug)]
pub(in crate::host) struct Attendant {
    far: Arc<Far>,
    link: Arc<Link>,
    /// `None` once it has failed.
    shell: Mutex<Option<Shell>>,
}

impl Far {
    /// An attendant that holds nothing yet.
    fn attendant(self: &Arc<Self>) -> Result<Attendant> {
        let shell = self.shell(self.deadline());
        let (shell, link) = shell.map_err(|fault| explain(ACTION, fault))?;
        Ok(Attendant {
            far: self.clone(),
            link,
            shell: Some(shell).into(),
        })
    }

    /// Chooses a stage in `parent`. [`Attendant::make`] then makes it.
    pub fn stage(self: &Arc<Self>, parent: &Path, prefix: &str) -> Result<(Folder, Attendant)> {
        let attendant = self.attendant()?;
        let folder = Folder {
            far: self.clone(),
            path: fresh_path(parent, prefix),
            is_kept: false,
        };
        Ok((folder, attendant))
    }

    pub fn attend(self: &Arc<Self>, dir: &Path) -> Option<Attendant> {
        let script = Script::new(
            r#"[ -p "$1/go" ] && command exec 5<>"$1/go" 7<"$1/go" && command exec 5<&-"#,
        );
        let attendant = self.attendant().ok()?;
        (attendant.change(&script.arg(dir)).ok()?.status == 0).then_some(attendant)
    }

    pub fn is_attended(&self, dir: &Path) -> bool {
        // A FIFO opens for writing only once it has a reader.
        let script = Script::new(&format!(
            r#"{WITHIN}; tk_open() {{ exec 6>"$1/go"; }}
            [ -p "$1/go" ] && tk_within 0.2 tk_open "$1""#,
        ));
        // If that cannot be told, nobody's turn is taken away.
        self.test(&script.arg(dir)).unwrap_or(true)
    }

    /// `None` if the folder has gone.
    pub fn report(&self, dir: &Path) -> Result<Option<Report>> {
        let action = format!("read the folder {dir:?}");
        let script = Script::new(&format!("{WITHIN}; {REPORT}"));
        let printed = self.require(&action, &script.arg(dir))?;
        let [state, age, log] = printed.splitn_str(3, " ").collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        Ok(Some(Report {
            is_released: state == b"released",
            // Both times are in whole seconds.
            age: Duration::from_secs(digits::<u64>(age).unwrap_or_default().saturating_sub(1)),
            log: log.into(),
        }))
    }

    pub fn clear_stage(&self, dir: &Path) {
        let script = Script::new(
            r#"for trace in "$1/go" "$1/held"; do
                [ -e "$trace" ] && [ ! -s "$trace" ] && [ -O "$1" ] && rm -rf "$1"
            done; :"#,
        );
        self.tidy(&script.arg(dir));
    }

    /// The stages in `parent` whose pane's first process has gone, or seems to be a zombie.
    pub fn deserted_stages(&self, parent: &Path, prefix: &str) -> Vec<PathBuf> {
        let script = Script::new(
            r#"for dir in "$1/$2"*-*; do
                pid=${dir##*/"$2"}; pid=${pid%%-*}
                [ -O "$dir" ] || continue
                about=; read -r about <"/proc/$pid/stat"
                case $about in *') Z '*) ;; *) kill -0 "$pid" && continue; esac
                printf '%s\n' "$dir"
            done; :"#,
        );
        let printed = self.require("list stages", &script.arg(parent).arg(prefix));
        let path = |line| OsStr::from_bytes(line).into();
        let printed = printed.unwrap_or_default();
        printed.lines().map(path).collect()
    }
}

impl Attendant {
    fn change(&self, script: &Script) -> Result<Output> {
        self.with_shell(|shell| shell.change(script, self.far.deadline()))
    }

    fn run(&self, script: &Script) -> Result<Vec<u8>> {
        let output = self.with_shell(|shell| shell.run(script, usize::MAX, self.far.deadline()))?;
        succeeded(ACTION, output)
    }

    fn with_shell(&self, work: impl FnOnce(&mut Shell) -> Result<Output, Fault>) -> Result<Output> {
        let mut shell = lock(&self.shell);
        let output = shell.as_mut().ok_or(Fault::Lost).and_then(work);
        output.map_err(|fault| {
            *shell = None;
            self.link
                .confirm()
                .err()
                .unwrap_or_else(|| explain(ACTION, fault))
        })
    }

    /// Makes the stage unless it has done so already, attends to it, and writes its script.
    pub fn make(&self, dir: &Path, script: &str) -> Result<()> {
        let make = Script::new(
            r#"{ [ "$tk_stage" = "$1" ] || {
                mkdir -m 700 "$1" && mkfifo -m 600 "$1/go" "$1/held" && command exec 7<>"$1/go"
            } && tk_stage=$1 && printf %s "$2" >"$1/run" && true >"$1/command" >"$1/log"; } 2>&1"#,
        );
        let mut output = self.change(&make.arg(dir).arg(script))?;
        output.stderr.append(&mut output.stdout);
        succeeded(ACTION, output).map(drop)
    }

    /// The log, once it has more than `word` in it or a moment has passed.
    pub fn log_past(&self, dir: &Path, word: &str) -> Result<Vec<u8>> {
        let script = Script::new(&format!(r#"{AWAIT}; tk_await "$2"; tk_show"#));
        self.run(&script.arg(dir).arg(word))
    }

    /// Hands `command` over if the shell is ready or soon is. Returns the log of a moment later.
    pub fn hand_over(&self, dir: &Path, command: &[u8]) -> Result<Vec<u8>> {
        let script = Script::new(&format!(
            r#"{AWAIT}
            if tk_await ready; then
                {{ rm "$1/command" && cat; }} >"$1/command" && echo >&7 || exit
                echo handed; tk_await '[0-9]*'
            fi
            tk_show"#
        ));
        self.run(&script.arg(dir).input(command))
    }

    /// Whether the line that starts the command was still there, and has been taken away.
    pub fn take_back(&self) -> bool {
        let script = Script::new(&format!(
            "{WITHIN}; tk_take() {{ read -r _ <&7; }}; tk_within 0.2 tk_take"
        ));
        self.run(&script).is_ok()
    }
}

impl Drop for Attendant {
    fn drop(&mut self) {
        if let Some(mut shell) = lock(&self.shell).take()
            && shell.post(&Script::new("exec 7<&-"), self.far.deadline())
        {
            self.link.put(shell);
        }
    }
}
