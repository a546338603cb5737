//! A [`Stage`] on a remote machine.
//!
//! A shell cannot open a FIFO without waiting. So each question about one is a command that ends if
//! the answer is yes, and is given a moment to.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use bstr::ByteSlice;

use super::chain::Chain;
use super::{Loan, Remote, lock, succeeded};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::text::digits;
use crate::host::child::Ran;
use crate::host::script::Script;
use crate::host::shell::{Place, Shell};
use crate::host::stage::{ACTION, Attend, PREFIX, Stages, read_log};
use crate::host::{Attendance, Joined, Progress, Runner, Scratch, Stage, Step};

/// Defines `tk_within SECONDS COMMAND...`, which succeeds only if the command does so in that time.
/// It waits for both of its children, because in a container nobody may ever reap an orphan.
///
/// It also defines two questions about the stage `$1`. A FIFO opens for writing only once it has a
/// reader, and reads as ended only once it has no writer.
const QUESTIONS: &str = r#"tk_within() {
    sleep "$1" & timer=$!; shift
    { "$@" && kill -KILL $timer; } & job=$!
    wait $timer; timed=$?
    kill -KILL $job; wait $job
    [ $timed -gt 128 ]
} 2>/dev/null
tk_open() { exec 6>"$1/go"; }
tk_is_attended() { [ -p "$1/go" ] && tk_within 0.2 tk_open "$1"; }
tk_drain() { exec 5<>"$1/held" 6<"$1/held"; exec 5<&-; while read -r _; do :; done <&6; }
tk_has_status() { while read -r line; do case $line in [0-9]*) return 0; esac; done; return 1; }
tk_is_released() { tk_has_status <"$1/log" || tk_within 0.05 tk_drain "$1"; }"#;

/// Prints whether `held` is released, how old the log is, and the log. It prints nothing if the
/// folder has gone. POSIX has no way to tell a file's age, so that is 0 where `stat` does not.
const REPORT: &str = r#"[ -p "$1/held" ] || exit 0
state=released; tk_is_released "$1" || state=held
written=$(stat -c %Y "$1/log" || stat -f %m "$1/log") && now=$(date +%s) && age=$((now - written))
log=$(cat "$1/log" && echo .) || { [ ! -e "$1/log" ]; exit; }
printf '%s %s %s' $state "${age:-0}" "${log%.}""#;

/// Defines `tk_remove`, which is [`Stages::remove_stage`].
const REMOVE: &str = r#"tk_remove() {
    for trace in "$1/go" "$1/held"; do
        [ -e "$trace" ] && [ ! -s "$trace" ] && [ -O "$1" ] && rm -rf "$1"
    done
}"#;

/// Removes the deserted stages whose paths start with `$1`. A "no" takes a moment, so they are all
/// asked at once. That takes processes, so any past the first 64 are left for the next sweep.
///
/// A process whose first thread has ended shows as a zombie while its others run.
const SWEEP: &str = r#"export LC_ALL=C; count=0
tk_has_ended() {
    kill -0 "$1" || { case $(kill -0 "$1" 2>&1) in *[Nn]'o such process'*) return 0; esac; }
    about=; read -r about <"/proc/$1/stat"
    case ${about##*") "} in Z*) set -- "/proc/$1/task"/*; [ $# = 1 ] ;; *) false; esac
}
tk_is_in_use() { [ -p "$1/held" ] && ! tk_is_released "$1"; }
for dir in "$1"*-*; do
    pid=${dir#"$1"}; pid=${pid%%-*}
    case $pid in '' | *[!0-9]*) continue; esac
    [ -O "$dir" ] && tk_has_ended "$pid" || continue
    tk_is_attended "$dir" || tk_is_in_use "$dir" || tk_remove "$dir" &
    [ $((count += 1)) -lt 64 ] || break
done 2>/dev/null; wait"#;

/// Makes the stage `$1` unless it has done so already, attends to it, and writes its script `$2`.
const MAKE: &str = r#"{ [ "$tk_stage" = "$1" ] || {
    mkdir -m 700 "$1" && mkfifo -m 600 "$1/go" "$1/held" && command exec 7<>"$1/go"
} && tk_stage=$1 && printf %s "$2" >"$1/run" && true >"$1/command" >"$1/log"; } 2>&1"#;

/// Attends to the stage `$1`, which some other shell has made.
const ATTEND: &str = r#"[ -p "$1/go" ] && command exec 5<>"$1/go" 7<"$1/go" && command exec 5<&-"#;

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

/// Hands its input over if the shell is ready or soon is, and prints the log of a moment later.
const GIVE: &str = r#"if tk_await ready; then
    { rm "$1/command" && cat; } >"$1/command" && echo >&7 || exit
    echo handed; tk_await '[0-9]*'
fi; tk_show"#;

/// A shell that holds a stage's `go` open on descriptor 7, for as long as this lives.
#[derive(Debug)]
struct Holder {
    dir: PathBuf,
    loan: Mutex<Loan>,
    limits: Limits,
}

impl Stages for Remote {
    /// It only borrows a shell. The stage is made when it is first shown or filled.
    fn new_stage(&self, dir: PathBuf) -> Result<Stage> {
        let attendance = Holder::of(self, &dir)?;
        let dir = Scratch::adopt(self, dir);
        Ok(Stage { dir, attendance })
    }

    fn attend_to(&self, dir: &Path) -> Option<Attendance> {
        let holder = Holder::of(self, dir).ok()?;
        holder.change(&Script::new(ATTEND).arg(dir)).ok()?;
        Some(holder)
    }

    fn may_be_attended(&self, dir: &Path) -> bool {
        let script = Script::new(&format!(r#"{QUESTIONS}; tk_is_attended "$1" || printf no"#));
        let answer = self.require(ACTION, &script.arg(dir));
        !answer.is_ok_and(|answer| answer == b"no")
    }

    fn read_progress(&self, dir: &Path) -> Result<Progress> {
        let script = Script::new(&format!("{QUESTIONS}; {REPORT}")).arg(dir);
        let printed = self.require(&format!("read the folder {dir:?}"), &script)?;
        let [state, age, log] = printed.splitn_str(3, " ").collect::<Vec<_>>()[..] else {
            return Ok(Progress::default());
        };
        // Both times are in whole seconds.
        let age = Duration::from_secs(digits::<u64>(age).unwrap_or_default().saturating_sub(1));
        Ok(read_log(log, state == b"released", age))
    }

    fn remove_stage(&self, dir: &Path) {
        self.tidy(&Script::new(&format!(r#"{REMOVE}; tk_remove "$1""#)).arg(dir));
    }

    fn remove_deserted(&self, parent: &Path) {
        let script = Script::new(&format!("{QUESTIONS}; {REMOVE}; {SWEEP}"));
        // What this leaves is for the next sweep.
        let _ = self.act("remove the folders at", &parent.join(PREFIX), script);
    }
}

impl Holder {
    /// One that holds nothing yet.
    fn of(remote: &Remote, dir: &Path) -> Result<Box<Self>> {
        let by = remote.limits.step();
        let loan = remote.link(by).and_then(|link| link.lend(by));
        Ok(Box::new(Self {
            dir: dir.into(),
            loan: Mutex::new(loan.map_err(|fault| fault.into_error(ACTION, by))?),
            limits: remote.limits.clone(),
        }))
    }

    fn making(&self, script: &str) -> Script {
        Script::new(MAKE).arg(&self.dir).arg(script)
    }

    fn giving(&self, command: &[u8]) -> Script {
        let script = Script::new(&format!("{AWAIT}; {GIVE}"));
        script.arg(&self.dir).input(command)
    }

    /// Does `work` with the shell, which must succeed. Returns what it prints.
    fn require(&self, by: Deadline, work: impl FnOnce(&mut Shell) -> Ran) -> Result<Vec<u8>> {
        let output = lock(&self.loan).with(by, work);
        let output = output.map_err(|fault| fault.into_error(ACTION, by))?;
        succeeded(output).map_err(|cause| Error::unsent(ACTION, cause))
    }

    fn change(&self, script: &Script) -> Result<()> {
        let by = self.limits.step();
        self.require(by, |shell| shell.change(script, by)).map(drop)
    }

    fn run(&self, script: &Script, by: Deadline) -> Result<Vec<u8>> {
        self.require(by, |shell| shell.run(script, usize::MAX, by))
    }
}

/// Reads what [`GIVE`] has printed.
fn handed(printed: &[u8]) -> Option<Progress> {
    let log = printed.strip_prefix(b"handed\n")?;
    Some(read_log(log, false, Duration::ZERO))
}

impl Attend for Holder {
    fn show(&self) -> Result<()> {
        self.fill("")
    }

    fn fill(&self, script: &str) -> Result<()> {
        self.change(&self.making(script))
    }

    fn fill_for_a_client(&self, script: &str) -> Result<Box<dyn Runner + '_>> {
        let mut chain = Chain::new(&self.loan, ACTION, (self.making(script), Place::Shell));
        chain.holding_stdin = Some(Script::new(&format!("{AWAIT}; tk_await ready")).arg(&self.dir));
        Ok(Box::new(chain))
    }

    fn step_after(&self, step: Step, _due: Deadline) -> Result<Step> {
        let word = match step {
            Step::Ready => "begun",
            _ => "ready",
        };
        let script = Script::new(&format!("{AWAIT}; tk_await {word}; tk_show")).arg(&self.dir);
        let log = self.run(&script, self.limits.step())?;
        Ok(read_log(&log, false, Duration::ZERO).step)
    }

    fn give(&self, command: &[u8]) -> Result<Option<Progress>> {
        Ok(handed(
            &self.run(&self.giving(command), self.limits.step())?,
        ))
    }

    fn give_before(&self, command: &[u8], call: Joined) -> Result<Option<Progress>> {
        let chain = Chain::new(&self.loan, ACTION, (self.giving(command), Place::Subshell));
        let called = call(&chain);
        match chain.into_outputs().first() {
            Some(output) => Ok(handed(&output.stdout)),
            None => called.map(|()| None),
        }
    }

    fn take_back(&self) -> bool {
        let take = format!("{QUESTIONS}; tk_take() {{ read -r _ <&7; }}; tk_within 0.2 tk_take");
        self.run(&Script::new(&take), self.limits.tidying().step())
            .is_ok()
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        lock(&self.loan).post(&Script::new("exec 7<&-"));
    }
}
