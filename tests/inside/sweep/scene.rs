//! The server that a call is made on, and what that shows before and after.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::saboteur::{Plan, Wrecker};
use crate::base::clock::Clock;
use crate::base::pace::Pace;
use crate::base::release::Since;
use crate::command::{Daemon, Operate};
use crate::host::Clues;
use crate::testing::TestServer;
use crate::*;

/// How long a call may take, and how long the sweep waits for something that is sure to come.
const TIMEOUT: Duration = Duration::from_secs(30);

/// What makes the objects that a [`Scene`] names.
///
/// Until a pane's process has its terminal, tmux gives the first word of its command as the program
/// in front. With `env` as that word, `cat` or `dd` proves that the program runs.
const OBJECTS: [&str; 10] = [
    "set-option -gw automatic-rename off",
    "new-session -d -s work -n first env cat -u",
    "split-window -d -t %0 env cat -u",
    "new-window -d -t work:2 -n second env cat -u",
    "new-session -d -s other -n third env cat -u",
    "new-session -d -s keyboard -n typed env dd of=/dev/null",
    "set-buffer -b note old",
    "set-option -g @set old",
    "set-environment -t work SWEPT old",
    "set-hook -t work alert-bell 'set-option -g @fired 1'",
];

/// The commands whose output a call's effect is seen in.
const SHOWN: [&str; 8] = [
    "list-panes -a -F '#S #{session_id} #I #{window_id} #W #F #{window_layout} #D #{pane_active} \
     #{pane_marked} #T #{pane_mode} #{copy_cursor_x} #{pane_dead} #{pane_pipe} #{pane_input_off} \
     #{pane_start_command} #{remain-on-exit} #{@set} #{@fired} #{@tag} #{?@tmuxkit-held,held,}'",
    "list-clients -F #{?client_control_mode,,#{client_session}}",
    "list-buffers -F '#{buffer_name} #{buffer_sample}' -f #{!=:#{=8:buffer_name},tmuxkit_}",
    "show-environment -t work SWEPT",
    "show-environment -h -t work SWEPT",
    "show-hooks -t work",
    "list-keys -T swept",
    "server-access -l",
];

/// Those that show what a call may keep or leave there for its own use.
const HIDDEN: [&str; 6] = [
    "list-panes -a -F #{pane_pid}",
    "list-buffers",
    "show-environment -gh",
    "show-options -g",
    "show-options -p -t %0",
    "capture-pane -p -t %0",
];

/// From 3.7, a filtered listing that has taken this long is read again.
const SLOW_LISTING: Duration = Duration::from_millis(95);

/// What is typed after a call. Its echo shows that all earlier input has come too.
const SENTINEL: &str = "~";

pub struct Stage {
    server: TestServer,
    daemon: Daemon,
    /// The same server, by the quickest way and with no faults.
    witness: Server,
}

#[derive(Debug, PartialEq)]
pub struct View {
    /// What is the same on any stage where the same was done.
    pub shown: String,
    hidden: String,
}

/// Handles whose steps go by one [`Plan`]. As with `current_pane`, they have yet to learn the
/// daemon's release, which is one more step.
pub struct Scene<'a> {
    stage: &'a Stage,
    pub wrecker: Arc<Wrecker>,
    pub witness: &'a Server,
    pub server: Server,
    pub session: Session,
    pub window: Window,
    pub link: Winlink,
    pub pane: Pane,
    /// The other pane of `window`.
    pub neighbour: Pane,
    /// The other window of `session`, at index 2.
    pub second: Winlink,
    pub other_session: Session,
    /// The pane of `other_session`.
    pub stranger: Pane,
    /// A pane whose terminal echoes all its input.
    pub keyboard: Pane,
}

/// What came of making a call.
pub struct Trial {
    pub result: Result<String>,
    pub was_broken: bool,
    /// Those that may have repeated a listing which tmux was too slow for are left out.
    pub invocations: usize,
    pub took: Duration,
    pub timeout: Duration,
    pub before: View,
    pub after: View,
}

impl Trial {
    /// Whether this tmux is too old for the call. It must then be refused whatever breaks.
    pub fn is_unsupported(&self) -> bool {
        matches!(self.result, Err(Error::Unsupported { .. }))
    }
}

pub fn command(line: &str) -> Command {
    // To a shell, `#` would start a comment.
    let words = shell_words::split(&line.replace('#', "\0"));
    let words = words.expect("the line's quotes are closed");
    let mut words = words.iter().map(|word| word.replace('\0', "#"));
    Command::new(words.next().expect("it has a name")).args(words)
}

impl Stage {
    pub fn new() -> Result<Self> {
        let server = TestServer::new()?;
        let daemon = server.daemon()?;
        let witness = Pane::new(&daemon.by_socket(), PaneId(0)).server();
        witness.group(OBJECTS.map(command))?;
        let stage = Self {
            daemon: daemon.by_socket(),
            witness,
            server,
        };
        let has_started = |row: &Linked<PaneInfo>| row.command == "cat" || row.command == "dd";
        stage.until(|| Ok(stage.witness.panes()?.iter().all(has_started)))?;
        Ok(stage)
    }

    pub fn scene(&self, plan: Option<Plan>) -> Result<Scene<'_>> {
        let wrecker = Arc::new(Wrecker::new(plan));
        wrecker.set_timeout(TIMEOUT);
        let mut limits = self.server.limits().with_timeout(TIMEOUT);
        limits.clock = Clock(wrecker.clone());
        limits.saboteur = Some(wrecker.clone());
        let server = Server::under(&self.server, limits);
        let daemon = Daemon::new(server.tmux(), self.daemon.pid());
        let session = |id| Session::new(&daemon, SessionId(id));
        let window = |id| Window::new(&daemon, WindowId(id));
        let pane = |id| Pane::new(&daemon, PaneId(id));
        let link = |index, id| Winlink {
            session: session(0),
            index,
            window: window(id),
        };
        Ok(Scene {
            stage: self,
            wrecker,
            witness: &self.witness,
            session: session(0),
            window: window(0),
            link: link(0, 0),
            pane: pane(0),
            neighbour: pane(1),
            second: link(2, 1),
            other_session: session(1),
            stranger: pane(3),
            keyboard: pane(4),
            server,
        })
    }

    /// What it shows once `holds` is true of that, or after a long while if it never is.
    pub fn shown_once(&self, mut holds: impl FnMut(&str) -> Result<bool>) -> Result<String> {
        let mut pace = Pace::new(self.witness.deadline(TIMEOUT));
        loop {
            let shown = self.shown()?;
            if holds(&shown)? || !pace.pause() {
                return Ok(shown);
            }
        }
    }

    fn until(&self, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
        let mut pace = Pace::new(self.witness.deadline(TIMEOUT));
        while !holds()? {
            assert!(pace.pause(), "the stage was never ready");
        }
        Ok(())
    }

    fn view(&self) -> Result<View> {
        Ok(View {
            shown: self.shown()?,
            hidden: self.output_of(&HIDDEN),
        })
    }

    fn shown(&self) -> Result<String> {
        let typed = match self.typed() {
            Err(error) if error.is_gone() => String::new(),
            typed => typed?,
        };
        let saved = std::fs::read_to_string(self.file()).unwrap_or_default();
        Ok(self.masked(&[self.output_of(&SHOWN), typed, saved, self.log()].concat()))
    }

    /// Whether the first pane has a log, and how much that is to keep.
    fn log(&self) -> String {
        let store = Pane::new(&self.daemon, PaneId(0)).store().ok().flatten();
        let Some((store, _)) = store.filter(|(_, contents)| contents.is_log()) else {
            return String::new();
        };
        let deadline = self.daemon.limits().step();
        let keep = (self.daemon.host()).read_file(&store.dir().join("keep"), 100, deadline);
        format!("log {}", Text::from(keep.unwrap_or_default()))
    }

    /// All that the keyboard's terminal has received.
    fn typed(&self) -> Result<String> {
        let keyboard = self.witness.pane(PaneId(4))?;
        let read = || Ok(keyboard.capture_with(Capture::new().joined())?.to_string());
        let earlier = read()?.matches(SENTINEL).count();
        keyboard.send_text(SENTINEL)?;
        let mut echo = String::new();
        self.until(|| {
            echo = read()?;
            Ok(echo.matches(SENTINEL).count() > earlier)
        })?;
        // Blank rows before the sentinel count: they are all that Enter leaves.
        echo.truncate(echo.rfind(SENTINEL).unwrap_or_default());
        Ok(echo.replace(SENTINEL, "").replace('\n', "|"))
    }

    /// A command that fails, as one about a missing object does, shows as an empty line.
    fn output_of(&self, lines: &[&str]) -> String {
        let outputs = self.witness.batch(lines.iter().map(|line| command(line)));
        let outputs = outputs.into_iter().map(|output| match output {
            Err(error) if error.failed_command().is_some() || error.is_gone() => "\n".into(),
            output => output.expect("tmux answers the witness").to_string(),
        });
        outputs.collect()
    }

    /// `text` without the folders, pids, terminals and times that differ from stage to stage.
    fn masked(&self, text: &str) -> String {
        let text = text.replace(&*self.server.dir().to_string_lossy(), "");
        let text = text.replace("pts/", "pts/000");
        let runs = text
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let kept = runs.filter(|run| run.len() < 3 || !run[0].is_ascii_digit());
        kept.map(String::from_utf8_lossy).collect()
    }

    fn file(&self) -> PathBuf {
        std::env::temp_dir().join(format!("tmuxkit-sweep-{}", self.daemon.pid()))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.file());
    }
}

impl Scene<'_> {
    /// Makes the call, with the fault that is planned.
    pub fn trial<T: Debug>(&self, call: impl FnOnce() -> Result<T>) -> Result<Trial> {
        let before = self.stage.view()?;
        self.wrecker.arm();
        let start = Instant::now();
        let result = call();
        let repeats = match self.stage.daemon.has(Since::FORMAT_TIME_LIMIT)? {
            true => start.elapsed().div_duration_f64(SLOW_LISTING) as usize,
            false => 0,
        };
        let tally = self.wrecker.disarm();
        let after = self.stage.view()?;
        Ok(Trial {
            result: result.map(|value| self.stage.masked(&format!("{value:?}"))),
            was_broken: tally.was_broken,
            invocations: tally.invocations.saturating_sub(repeats),
            took: tally.took(),
            timeout: self.wrecker.timeout(),
            before,
            after,
        })
    }

    /// The timeout of a wait that is sure to end. It is not the server's, so that it is seen to
    /// hold.
    pub fn patience(&self) -> Duration {
        self.within(TIMEOUT / 2)
    }

    /// The timeout of a wait for something that never comes.
    pub fn moment(&self) -> Duration {
        self.within(Duration::from_millis(30))
    }

    /// Has each step seem to take a while, so that a wait for the pane to stand still takes few.
    pub fn slowly(&self) {
        self.wrecker.set_round_trip(Duration::from_millis(20));
    }

    /// Time that the call is asked to spend, beyond the server's timeout.
    pub fn spending(&self, time: Duration) -> Duration {
        self.within(TIMEOUT + time);
        time
    }

    fn within(&self, timeout: Duration) -> Duration {
        self.wrecker.set_timeout(timeout);
        timeout
    }

    pub fn until(&self, holds: impl FnMut() -> Result<bool>) -> Result<()> {
        self.stage.until(holds)
    }

    /// A file of the caller's, whose text the stage shows.
    pub fn file(&self) -> PathBuf {
        self.stage.file()
    }

    /// A folder on tmux's machine.
    pub fn dir(&self) -> &Path {
        self.stage.server.dir()
    }

    /// Runs a command line with no fault.
    pub fn tmux(&self, line: &str) -> Result<()> {
        self.witness.cmd(command(line)).map(drop)
    }

    /// Binds keys in the table `swept`. From 3.7 tmux does not print a table of only one.
    pub fn bind<const N: usize>(&self, keys: [&str; N]) -> Result<()> {
        let bind = |key| command("bind-key -T swept").args([key, "list-keys"]);
        self.witness.group(keys.map(bind)).map(drop)
    }

    /// Has `pane` run `script`, and waits until that has printed `ready`.
    pub fn running(&self, pane: &Pane, script: &str) -> Result<()> {
        let pane = self.witness.pane(pane.id())?;
        pane.respawn(Respawn::new().argv(["sh", "-c", script]).keep_on_exit())?;
        pane.wait_for_text("ready", TIMEOUT).map(drop)
    }

    /// Puts a shell at its prompt in `pane`.
    pub fn shell(&self) -> Result<()> {
        let pane = self.witness.pane(self.pane.id())?;
        pane.respawn(Respawn::new().argv(["sh", "-i"]))?;
        pane.wait_for_shell(TIMEOUT)
    }

    /// The same, once the shell is sure to be seen waiting.
    pub fn at_its_prompt(&self) -> Result<()> {
        self.shell()?;
        let pane = self.witness.pane(self.pane.id())?;
        self.until(|| Ok(pane.reading()? != drive::Reading::No))
    }

    /// Waits until `pane` shows a request for a PIN, and returns `asker`.
    pub fn asked<T>(&self, asker: T) -> Result<T> {
        let pane = self.witness.pane(self.pane.id())?;
        pane.wait_for_text("\nPIN:", TIMEOUT).map(|_| asker)
    }

    pub fn repl(&self) -> Result<drive::Repl> {
        self.shell()?;
        // With a log, the pane's pipe does not change when the `Repl` goes.
        self.witness.pane(self.pane.id())?.log()?;
        self.pane.repl(Wait::text("$ "))
    }

    /// A job in `pane` that has printed `ready`.
    pub fn job(&self, command: impl Into<Run>) -> Result<Job> {
        self.shell()?;
        let job = self.pane.start(command)?;
        self.until(|| Ok(job.output()?.contains("ready\n")))?;
        // This one remembers nothing that it has seen.
        self.server.resume(&job.token()?)
    }

    /// The same for a job that ends by itself, once its shell has printed the next prompt.
    pub fn finished_job(&self, command: impl Into<Run>) -> Result<Job> {
        let (job, pane) = (self.job(command)?, self.witness.pane(self.pane.id())?);
        self.until(|| Ok(pane.capture()?.ends_with("]\n$\n")))?;
        Ok(job)
    }

    /// The caller of a process that runs in `pane`.
    pub fn caller(&self) -> Result<Caller> {
        self.server.caller_by(&Clues {
            socket: self.server.socket_path().into(),
            daemon: self.stage.daemon.pid(),
            session: Some(self.session.id()),
            pane: Some(self.pane.id()),
            told: None,
        })
    }

    /// A client of `other_session`, whose terminal is `neighbour`.
    pub fn client(&self) -> Result<Client> {
        let tmux = self.server.tmux.endpoint.program()?;
        let socket = self.server.socket_path();
        let attach = ["env", "-u", "TMUX", "TERM=xterm"]
            .map(Path::new)
            .into_iter();
        let attach = attach.chain([&*tmux, "-S".as_ref(), socket]);
        let attach = attach.chain(["attach", "-t", "other"].map(Path::new));
        let terminal = self.witness.pane(self.neighbour.id())?;
        terminal.respawn(Respawn::new().argv(attach).keep_on_exit())?;
        terminal.wait_for_text("[other]", TIMEOUT)?;
        Ok(self.server.clients()?.into_one()?.client)
    }
}
