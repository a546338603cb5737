//! What the tests share.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use proptest::test_runner::{Config, RngSeed, TestRunner};
use rustix::process::{Pid, Signal};
pub use tmuxkit::testing::TestServer;
pub use tmuxkit::*;

pub type Outcome<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// For what should happen. No test relies on how soon it does.
pub const LONG: Duration = Duration::from_secs(30);
/// For what should not.
pub const SHORT: Duration = Duration::from_millis(150);

/// Asserts that a call fails with this variant, and returns the message.
macro_rules! fails {
    ($call:expr, $variant:ident) => {
        match $call {
            Err(error @ tmuxkit::Error::$variant { .. }) => error.to_string(),
            other => panic!("expected {}, got {other:?}", stringify!($variant)),
        }
    };
}

/// Waits for a condition, and fails if it never holds.
macro_rules! eventually {
    ($condition:expr) => {{
        let start = std::time::Instant::now();
        while !$condition {
            assert!(
                start.elapsed() < $crate::fixture::LONG,
                "never held: {}",
                stringify!($condition)
            );
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }};
}

/// A server with one session.
pub fn session() -> Outcome<(TestServer, Created)> {
    let server = TestServer::new()?;
    let created = server.new_session(NewSession::named("main").size(80, 24))?;
    Ok((server, created))
}

pub fn command<const N: usize>(words: [&str; N]) -> Command {
    Command::new(words[0]).args(&words[1..])
}

pub fn is_since(server: &Server, release: &str) -> Outcome<bool> {
    Ok(server.info()?.version >= release.parse()?)
}

/// The tmux under test, as an absolute path.
pub fn tmux() -> PathBuf {
    let name = env::var_os("TMUXKIT_TEST_TMUX").unwrap_or_else(|| "tmux".into());
    env::split_paths(&env::var_os("PATH").unwrap())
        .map(|dir| dir.join(&name))
        .find(|file| file.is_file())
        .expect("tmux is installed")
}

/// The tmux and the transport under test.
pub fn builder() -> ServerBuilder {
    let socket = env::var("TMUXKIT_TEST_TRANSPORT").is_ok_and(|name| name == "socket");
    Server::builder().binary(tmux()).transport(if socket {
        Transport::Socket
    } else {
        Transport::Process
    })
}

/// Another way in to the same server.
pub fn reach(server: &Server) -> ServerBuilder {
    builder().socket_path(server.socket_path())
}

pub fn quote(word: impl AsRef<OsStr>) -> String {
    shell_words::quote(word.as_ref().to_str().unwrap()).into()
}

/// Writes an executable script. A child writes it: a descriptor open here could leak into another
/// test's fork and make the file busy.
pub fn script(path: &Path, body: &str) -> Outcome<PathBuf> {
    let write = format!(
        "printf '#!/bin/sh\\n%s\\n' {} >{}",
        quote(body),
        quote(path)
    );
    assert!(
        process::Command::new("/bin/sh")
            .args(["-c", &write])
            .status()?
            .success()
    );
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
    Ok(path.into())
}

/// A server on the process transport, and a count of the clients that it has started.
pub fn counted(server: &TestServer) -> Outcome<(Server, impl Fn() -> usize + use<>)> {
    let log = server.dir().join("invocations");
    let binary = script(
        &server.dir().join("counting-tmux"),
        &format!("echo >>{}; exec {} \"$@\"", quote(&log), quote(tmux())),
    )?;
    Ok((
        reach(server)
            .binary(binary)
            .transport(Transport::Process)
            .build()?,
        move || fs::read(&log).map_or(0, |log| log.len()),
    ))
}

/// A built example. `cargo test` builds them all.
pub fn example(name: &str) -> PathBuf {
    let path = env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .join("examples")
        .join(name);
    assert!(
        path.exists(),
        "build the examples first: cargo build --examples"
    );
    path
}

/// This test binary, set to run one test in a process of its own, where [`is_child`] is true.
pub fn child(test: &str) -> process::Command {
    let mut command = process::Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", test, "--include-ignored", "--nocapture"])
        .env("TMUXKIT_CHILD", "1")
        .env_remove("TMUX")
        .env_remove("TMUX_PANE");
    command
}

pub fn is_child() -> bool {
    env::var_os("TMUXKIT_CHILD").is_some()
}

pub fn passes(child: &mut process::Command) -> Outcome {
    let output = child.output()?;
    let said = format!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(
        output.status.success() && said.contains("1 passed"),
        "{said}"
    );
    said.lines()
        .filter(|line| line.starts_with("report:"))
        .for_each(|line| println!("{line}"));
    Ok(())
}

/// Starts `child`, and returns it with the rest of the line on which it prints `ready:`.
pub fn until_ready(child: &mut process::Command) -> Outcome<(process::Child, String)> {
    use std::io::BufRead;
    let mut child = child
        .stdin(process::Stdio::piped())
        .stdout(process::Stdio::piped())
        .spawn()?;
    let mut lines = std::io::BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .map_while(std::io::Result::ok);
    let said = lines
        .find_map(|line| Some(line.split_once("ready:")?.1.to_owned()))
        .ok_or("the child never became ready")?;
    drop(lines);
    Ok((child, said))
}

/// In a child: says so, and stays until it is killed or its parent has gone.
pub fn ready(what: impl std::fmt::Display) -> Outcome {
    println!("ready:{what}");
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}

pub fn signal(pid: u32, signal: Signal) -> Outcome {
    Ok(rustix::process::kill_process(
        Pid::from_raw(pid.try_into()?).unwrap(),
        signal,
    )?)
}

pub fn is_running(pid: u32) -> bool {
    let state = process::Command::new("ps")
        .args(["-o", "stat=", "-p", &pid.to_string()])
        .output()
        .unwrap()
        .stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

/// This process's open descriptors, threads and children.
#[cfg(target_os = "linux")]
pub fn resources() -> (usize, usize, usize) {
    let count = |dir| fs::read_dir(dir).unwrap().count();
    let parent = format!("\nPPid:\t{}\n", process::id());
    let is_child = |entry: &fs::DirEntry| {
        fs::read_to_string(entry.path().join("status")).is_ok_and(|status| status.contains(&parent))
    };
    let children = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter(is_child)
        .count();
    (count("/proc/self/fd"), count("/proc/self/task"), children)
}

/// A pane whose terminal is raw, and which writes every byte that it gets to a file.
pub struct Recorder {
    pub pane: Pane,
    file: PathBuf,
}

impl Recorder {
    pub fn new(server: &TestServer, pane: &Pane, setup: &str) -> Outcome<Self> {
        let file = server.dir().join(format!("input{pane}"));
        pane.respawn(Respawn::new().shell(format!(
            "stty raw -echo -iexten; {setup} printf recording; exec cat >{}",
            quote(&file)
        )))?;
        pane.wait_for_text("recording", LONG)?;
        Ok(Self {
            pane: pane.clone(),
            file,
        })
    }

    /// Everything that has arrived. A last marker shows when that is.
    pub fn received(&self) -> Outcome<Vec<u8>> {
        const END: &[u8] = b"<the end>";
        self.pane.send_bytes(END)?;
        let start = Instant::now();
        loop {
            if let Some(bytes) = fs::read(&self.file).unwrap_or_default().strip_suffix(END) {
                return Ok(bytes.into());
            }
            assert!(start.elapsed() < LONG, "the input never arrived");
            thread::sleep(Duration::from_millis(10));
        }
    }
}

/// A real client attached to `session`: a tmux in a pane of another server.
pub fn attach(session: &Session) -> Outcome<(TestServer, Pane, Client)> {
    let (outer, server) = (TestServer::new()?, session.server());
    let before = server.clients()?;
    let argv = [
        tmux().into(),
        "-u".into(),
        "-S".into(),
        server.socket_path().as_os_str().to_owned(),
        "attach".into(),
        "-t".into(),
        session.to_string().into(),
    ];
    let terminal = outer
        .new_session(
            NewSession::new()
                .argv(argv)
                .env("TERM", "screen")
                .size(100, 30)
                .keep_on_exit(),
        )?
        .pane;
    let new = || {
        server
            .clients()
            .unwrap()
            .into_iter()
            .find(|row| !row.control && before.iter().all(|old| old.client != row.client))
    };
    eventually!(new().is_some());
    Ok((outer, terminal, new().unwrap().client))
}

pub fn seeded(cases: u32) -> TestRunner {
    let cases = env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    })
}

/// A small seeded generator, for sequences that need no shrinking.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }
}

/// Text made of what tmux, shells and formats treat specially.
pub fn awkward() -> impl proptest::strategy::Strategy<Value = Vec<u8>> {
    use proptest::prelude::*;
    const PIECES: [&str; 40] = [
        "#",
        "##",
        "#{pid}",
        "#(true)",
        "#[",
        "#S",
        "{",
        "}",
        ",",
        ";",
        "\\;",
        "-",
        "--",
        "%",
        "%H",
        "$",
        "$x",
        "${",
        "\\",
        "|",
        "<PaneInfo>",
        "'",
        "\"",
        " ",
        "~",
        "=",
        "*",
        "?",
        "[",
        "]",
        ".",
        ":",
        "a",
        "B",
        "0",
        "é",
        "日本",
        "🙂",
        "\n",
        "\r\n",
    ];
    let piece = prop_oneof![
        12 => prop::sample::select(&PIECES[..]).prop_map(Vec::from),
        1 => (1..=255u8).prop_map(|byte| vec![byte]),
        1 => any::<char>().prop_filter("NUL", |letter| *letter != '\0').prop_map(|letter| letter.to_string().into_bytes()),
    ];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

pub fn os(bytes: &[u8]) -> &OsStr {
    std::os::unix::ffi::OsStrExt::from_bytes(bytes)
}

/// Runs `churn` over and over on another thread while `work` runs.
pub fn while_churning<T>(churn: impl Fn() + Sync, work: impl FnOnce() -> T) -> T {
    use std::sync::atomic::{AtomicBool, Ordering};
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                churn();
            }
        });
        let _stop = Stop(&done);
        work()
    })
}
