//! Saving what runs in a pane, starting it again, and telling what could not be.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};
use tmuxkit::{Pane, PaneInfo, Process, Text};

use crate::Outcome;

const PATIENCE: Duration = Duration::from_secs(30);

/// What a shell sets for each command, and what is therefore never missed.
const ROUTINE: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

type Argv = Vec<Text>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Programs {
    /// The pane's own program, which is often a shell. It is empty if that could not be saved.
    argv: Argv,
    /// The pipeline that is in front.
    job: Vec<Argv>,
    /// The names of the variables that the shell had set for it. Their values may be secret.
    variables: Vec<String>,
    /// What was running, and is in none of those.
    pub losses: Vec<String>,
}

impl Programs {
    pub fn of(info: &PaneInfo) -> Outcome<Self> {
        let processes = info.pane.processes()?;
        let mut saved = Self::default();
        let Some(own) = processes.iter().find(|it| Some(it.pid) == info.pid) else {
            saved.losses.push("its program, which had ended".into());
            return Ok(saved);
        };
        let dir = info.path.as_deref().unwrap_or(Path::new("/"));
        saved.argv = saved.command_of(own, dir).unwrap_or_default();

        // A process that another of its own kind has started comes back with that one.
        let others = Vec::from_iter(processes.iter().filter(|it| it.pid != own.pid));
        let is_first_of_its_kind = |process: &&&Process| {
            let parent = others.iter().find(|it| it.pid == process.parent);
            parent.is_none_or(|parent| parent.foreground != process.foreground)
        };
        let mut job = Vec::new();
        for process in others.iter().filter(is_first_of_its_kind) {
            if !process.foreground {
                let loss = format!("{:?}, which was not in front", process.argv);
                saved.losses.push(loss);
            } else if !own.foreground {
                job.push(saved.command_of(process, dir));
                saved.variables = added_variables(process, own);
            }
        }
        // A part of a pipeline would do something else than the whole.
        saved.job = job.into_iter().collect::<Option<_>>().unwrap_or_default();
        Ok(saved)
    }

    /// The command that starts `process` again. If there is none, that is noted as a loss.
    fn command_of(&mut self, process: &Process, dir: &Path) -> Option<Argv> {
        let command = command_of(process, dir);
        if command.is_none() {
            let why = "whose arguments name no program, as when it has changed its title";
            self.losses.push(format!("{:?}, {why}", process.argv));
        }
        command
    }

    /// The command for the new pane.
    pub fn own_command(&self) -> Argv {
        match self.argv.split_first() {
            // A login shell has a dash before its name.
            Some((name, args)) if name.starts_with("-") => {
                [&[name.as_bytes()[1..].into(), "-l".into()], args].concat()
            }
            Some(_) => self.argv.clone(),
            None => vec!["/bin/sh".into()],
        }
    }

    /// Types the job at the shell in `pane`.
    pub fn start_job(&self, pane: &Pane) -> Outcome {
        if !self.job.is_empty() {
            let commands = self.job.iter().map(|argv| shell_line(argv));
            let line = commands.collect::<Outcome<Vec<_>>>()?.join(" | ");
            pane.wait_for_shell(PATIENCE)?;
            pane.send_line(line)?;
        }
        Ok(())
    }

    /// What `pane` still lacks at `deadline`, or as soon as it has all the programs.
    pub fn missing_from(&self, pane: &Pane, deadline: Instant) -> Outcome<Vec<String>> {
        let own = self.own_command();
        loop {
            let processes = pane.processes()?;
            let running = |argv: &Argv| processes.iter().find(|it| is_running(it, argv));
            let absent = [&own].into_iter().chain(&self.job);
            let absent = absent.filter(|argv| running(argv).is_none());
            let mut missing =
                Vec::from_iter(absent.map(|argv| format!("{argv:?}, which is not running")));
            if !missing.is_empty() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(20));
                continue;
            }
            if let Some(has) = self.job.last().and_then(running).and_then(environment) {
                let lacked = (self.variables.iter()).filter(|it| !has.contains_key(*it));
                missing.extend(lacked.map(|name| format!("the variable {name}")));
            }
            return Ok(missing);
        }
    }
}

fn command_of(process: &Process, dir: &Path) -> Option<Argv> {
    let (called, args) = process.argv.split_first()?;
    let name = called
        .as_bytes()
        .strip_prefix(b"-")
        .unwrap_or(called.as_bytes());
    let find = |path: Option<OsString>| -> Option<PathBuf> {
        let name = OsStr::from_bytes(name);
        let folders = match name.as_bytes().contains(&b'/') {
            true => vec![dir.into()],
            false => env::split_paths(&path?).collect(),
        };
        let mut files = folders.into_iter().map(|folder| folder.join(name));
        files.find(|file| file.is_file())
    };
    // A title that is shorter than the arguments were leaves empty ones behind.
    if args.ends_with(&[OsString::new(), OsString::new()]) {
        return None;
    }
    let usual = find(env::var_os("PATH"));
    let its = environment(process).and_then(|mut it| find(it.remove("PATH")));
    let program = match its {
        // It came from a `PATH` that a new shell may lack, such as a virtualenv's.
        Some(file) if Some(&file) != usual.as_ref() && name == called.as_bytes() => file.into(),
        its => its.or(usual).and(Some(called.clone()))?,
    };
    let argv = [&program].into_iter().chain(args);
    Some(argv.map(|arg| arg.as_bytes().into()).collect())
}

/// The variables that `process` started with. Only Linux tells.
fn environment(process: &Process) -> Option<BTreeMap<String, OsString>> {
    let bytes = fs::read(format!("/proc/{}/environ", process.pid)).ok()?;
    let variables = bytes.split(|&byte| byte == 0).filter_map(|variable| {
        let (name, value) = variable.split_at(variable.iter().position(|&byte| byte == b'=')?);
        let value = OsStr::from_bytes(&value[1..]);
        Some((String::from_utf8_lossy(name).into(), value.into()))
    });
    Some(variables.collect())
}

fn added_variables(job: &Process, shell: &Process) -> Vec<String> {
    let (has, had) = environment(job).zip(environment(shell)).unwrap_or_default();
    let is_added = |name: &String| !had.contains_key(name) && !ROUTINE.contains(&name.as_str());
    has.into_keys().filter(is_added).collect()
}

fn is_running(process: &Process, argv: &Argv) -> bool {
    let has = process.argv.iter().map(|arg| arg.as_bytes());
    has.eq(argv.iter().map(Text::as_bytes))
}

fn shell_line(argv: &[Text]) -> Outcome<String> {
    let words: Option<Vec<&str>> = argv.iter().map(Text::to_str).collect();
    Ok(shell_words::join(words.ok_or("a command is not UTF-8")?))
}
