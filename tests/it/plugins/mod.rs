//! Tools that tmux starts: from a pane, a key, a popup, a hook or the status line.

mod caller;
mod commands;
mod dialogs;
mod processes;
mod switcher;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::fixture::*;

/// The child half of a test, as a program for tmux to start.
struct Tool {
    program: PathBuf,
    report: PathBuf,
}

impl Tool {
    fn new(server: &TestServer, child: &process::Command) -> Outcome<Self> {
        let report = server.dir().join("report");
        let args = child.get_args().map(quote).collect::<Vec<_>>().join(" ");
        // tmux would show what it prints.
        let body = format!(
            "{CHILD_VARIABLE}=1 REPORT={} TASK=${{1-}} exec {} {args} >/dev/null 2>&1",
            quote(&report),
            quote(child.get_program()),
        );
        let program = script(&server.dir().join("tool"), &body)?;
        Ok(Self { program, report })
    }

    fn argv(&self, task: &str) -> [OsString; 2] {
        [self.program.clone().into(), task.into()]
    }

    fn line(&self, task: &str) -> String {
        format!("{} {task}", quote(&self.program))
    }

    /// As a configuration file would start it, with nothing passed on.
    fn as_a_job(&self, task: &str) -> Command {
        Command::new("run-shell").arg(self.line(task))
    }

    fn in_a_plain_popup(&self, task: &str) -> Command {
        command(["display-popup", "-E", &self.line(task)])
    }

    fn as_a_program(&self, task: &str) -> Result<Command> {
        Command::program(self.argv(task))
    }

    fn in_a_popup(&self, task: &str) -> Result<Command> {
        Command::popup(Popup::new().argv(self.argv(task)))
    }

    /// Waits for its next report.
    fn said(&self) -> Outcome<String> {
        Ok(String::from_utf8(take(&self.report)?)?)
    }
}

/// Waits for a file that is moved into place whole, and removes it.
fn take(file: &Path) -> Outcome<Vec<u8>> {
    eventually!(file.exists());
    let contents = fs::read(file)?;
    fs::remove_file(file)?;
    Ok(contents)
}

/// Runs a test whose `tool` tmux starts. That is given its server and its task, and returns its
/// report.
fn with_tool(
    test: impl FnOnce(&TestServer, &Created, &Tool) -> Outcome,
    tool: impl FnOnce(&Server, &str) -> Result<String>,
) -> Outcome {
    skip_if_far!("the caller runs inside tmux");
    let parent = |child: &mut process::Command| {
        let (server, made) = session()?;
        // It would fire hooks of its own, half a second after a window is made.
        server.window_options().set("automatic-rename", false)?;
        test(&server, &made, &Tool::new(&server, child)?)
    };
    let child = || {
        let said = tool(&builder().build()?, &env::var("TASK")?);
        let report = env::var("REPORT")?;
        let part = format!("{report}.{}", process::id());
        fs::write(&part, said.unwrap_or_else(|error| format!("{error:?}")))?;
        Ok(fs::rename(part, report)?)
    };
    with_child(parent, child)
}

/// Binds `command` to a key, and has `person` press that once no popup would take it.
fn press(person: &TestClient, command: Command) -> Outcome {
    let client = person.client();
    client.close_popup()?;
    client.server().bindings("root").bind(Key::F(5), command)?;
    person.press(Key::F(5))
}

/// Has `person` type something, so that theirs is the client that was used last.
fn be_last(person: &TestClient) -> Outcome {
    let server = person.client().server();
    let signal = command(["wait-for", "-S", "typed"]);
    server.bindings("root").bind(Key::F(6), signal)?;
    person.press(Key::F(6))?;
    Ok(server.channel("typed").wait(LONG)?)
}
