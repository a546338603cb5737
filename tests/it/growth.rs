//! Many more calls of each kind leave the daemon's memory, and our descriptors, threads and files,
//! where they were.
//!
//! The size of a process moves by whole pages, and shows a small leak only after thousands of
//! calls. So these tests add up the blocks in the daemon's heap, which is exact.

use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use crate::fixture::*;

/// How many rounds come first, to fill what is only made once.
const FIRST_ROUNDS: usize = 3;
const LATER_ROUNDS: usize = 10 * FIRST_ROUNDS;

/// The pane's screen may be fuller, and a block can be a little larger than was asked for.
const SLACK: usize = 1024;

/// Smaller blocks are not counted. tmux loses one for each command on 3.2a and 3.3a, and for each
/// named buffer on 3.7, whoever calls it.
const SMALLEST_BLOCK: usize = 64;
/// A name of which each copy is counted.
const NAME: &str = "a-name-that-is-long-enough-to-need-more-than-the-smallest-block";

/// Has glibc keep every block in the heap, and mark each as free at once.
const PLAIN_HEAP: &str =
    "glibc.malloc.mmap_max=0:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0";

/// The bytes that a process has from glibc's `malloc`. `None` if it was changing its heap just
/// then.
fn heap_in_use(pid: u32) -> Outcome<Option<usize>> {
    const WORD: usize = size_of::<usize>();
    let maps = fs::read_to_string(format!("/proc/{pid}/maps"))?;
    let mut heap = Vec::new();
    let memory = fs::File::open(format!("/proc/{pid}/mem"))?;
    for line in maps.lines().filter(|line| line.ends_with("[heap]")) {
        let mut bounds = line.split(['-', ' ']).map(|it| u64::from_str_radix(it, 16));
        let (start, end) = bounds.next().zip(bounds.next()).ok_or(line)?;
        let (start, end) = (start?, end?);
        let mut part = vec![0; usize::try_from(end - start)?];
        if memory.read_exact_at(&mut part, start).is_err() {
            return Ok(None);
        }
        heap.append(&mut part);
    }
    // The second word of a block is its size. The lowest bit says that the one before is in use.
    let (mut at, mut size, mut in_use) = (0, 0, 0);
    while let Some(word) = heap.get(at + WORD..at + 2 * WORD) {
        let word = usize::from_ne_bytes(word.try_into()?);
        if word & 1 == 1 && size >= SMALLEST_BLOCK {
            in_use += size;
        }
        size = word & !7;
        if size == 0 {
            return Ok(None);
        }
        at += size;
    }
    Ok((at == heap.len() && in_use > 0).then_some(in_use))
}

/// Counts the files and folders below `dir`. They may go while it does.
fn files_in(dir: &Path) -> usize {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| 1 + files_in(&entry.path())).sum()
}

/// What is counted one by one.
#[derive(Debug)]
struct Counts {
    ours: Resources,
    files: usize,
    daemons_descriptors: usize,
}

impl Counts {
    fn now(daemon: u32) -> Outcome<Self> {
        Ok(Self {
            ours: resources(),
            files: files_in(&env::temp_dir()),
            daemons_descriptors: fs::read_dir(format!("/proc/{daemon}/fd"))?.count(),
        })
    }

    fn are_back_at(&self, start: &Self) -> bool {
        // The daemon may not yet have closed the last connection before the start.
        self.ours == start.ours
            && self.files == start.files
            && self.daemons_descriptors <= start.daemons_descriptors
    }
}

/// Waits until the counts are as at `start`, and the daemon has at most `most` bytes. Returns how
/// many it has. Connections, threads and tmux's own clients all go a moment after their last use.
fn settle(daemon: u32, start: &Counts, most: usize) -> Outcome<usize> {
    let began = Instant::now();
    loop {
        let counts = Counts::now(daemon)?;
        let heap = heap_in_use(daemon)?;
        match heap {
            Some(heap) if heap <= most && counts.are_back_at(start) => return Ok(heap),
            _ if began.elapsed() < LONG => thread::sleep(Duration::from_millis(20)),
            _ => panic!("{start:?} became {counts:?}; {heap:?} bytes where {most} are allowed"),
        }
    }
}

/// Some calls of one kind, which leave the server as they found it. The pane has a shell.
type Round = fn(&Server, &Pane) -> Outcome;

fn check(transport: Transport, bytes_a_round: usize, round: Round) -> Outcome {
    // Linux may let a process read only the memory of its descendants.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let owner = TestServer::with(builder().transport(Transport::Process))?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(None)?;
    // These would fill up only after many more rounds.
    owner.options().set("message-limit", 0)?;
    owner.session_options().set("history-limit", 0)?;
    let made = owner.new_session(NewSession::named(NAME).window_name(NAME).size(40, 4))?;
    made.pane.set_title(NAME)?;
    made.pane.wait_for_text("$", LONG)?;
    let daemon = owner.info()?.pid;

    let start = Counts::now(daemon)?;
    let server = reach(&owner).transport(transport).build()?;
    let pane = server.pane(made.pane.id())?;
    let rounds = |count| (0..count).try_for_each(|_| round(&server, &pane));
    rounds(FIRST_ROUNDS)?;
    let heap = settle(daemon, &start, usize::MAX)?;
    let later = some_of(LATER_ROUNDS);
    rounds(later)?;
    settle(daemon, &start, heap + SLACK + later * bytes_a_round)?;
    Ok(())
}

fn nothing_grows(round: Round) -> Outcome {
    only_the_daemon_grows(0, round)
}

fn only_the_daemon_grows(bytes_a_round: usize, round: Round) -> Outcome {
    skip_if_far!("it counts what this machine's processes hold");
    let has_glibc = cfg!(all(target_os = "linux", target_env = "gnu"));
    skip_unless!(has_glibc, "it reads glibc's heap through Linux's /proc");
    let parent = |child: &mut process::Command| {
        let dir = tempfile::tempdir()?;
        passes(
            child
                .env("TMPDIR", dir.path())
                .env("GLIBC_TUNABLES", PLAIN_HEAP),
        )
    };
    with_child(parent, || {
        check(Transport::Process, bytes_a_round, round)?;
        check(Transport::Socket, bytes_a_round, round)
    })
}

#[test]
fn listings() -> Outcome {
    nothing_grows(|server, pane| {
        server.panes()?.one()?;
        server.snapshot()?.panes().one()?;
        server.query(PaneInfo::width().eq(40))?.one()?;
        server.query_with(Query::<PaneInfo>::all(), ["#S", "#{pane_title}"])?;
        pane.info()?;
        Ok(())
    })
}

#[test]
fn tags() -> Outcome {
    skip_from_release!(
        "3.8",
        "it never frees the script of a hook of the user's own"
    );
    nothing_grows(|server, _| {
        server.query(Query::<PaneInfo>::tagged("role", "editor"))?;
        server.query(Query::<WindowInfo>::tagged("role", "editor"))?;
        Ok(())
    })
}

#[test]
fn formats() -> Outcome {
    nothing_grows(|server, pane| {
        assert_eq!(server.format("#S")?, NAME);
        assert_eq!(pane.format("#S")?, NAME);
        assert_eq!(pane.format("100% #S")?, format!("100% {NAME}"));
        Ok(())
    })
}

#[test]
fn input() -> Outcome {
    nothing_grows(|_, pane| {
        pane.send_text(": text")?;
        pane.paste(" pasted")?;
        Ok(pane.send_keys([Key::Enter])?)
    })
}

#[test]
fn captures() -> Outcome {
    nothing_grows(|_, pane| {
        pane.capture()?;
        pane.output_cursor()?.read()?;
        Ok(())
    })
}

#[test]
fn options() -> Outcome {
    nothing_grows(|server, pane| {
        pane.options().set("allow-rename", false)?;
        assert_eq!(pane.options().get("allow-rename")?, Some(false));
        pane.options().unset("allow-rename")?;
        server.environment().set("NAME", "value")?;
        Ok(server.environment().unset("NAME")?)
    })
}

#[test]
fn global_options() -> Outcome {
    nothing_grows(|server, _| {
        assert_eq!(server.options().get("exit-empty")?, Some(false));
        assert!(server.environment().get("PS1")?.is_some());
        Ok(())
    })
}

#[test]
fn a_tool_that_makes_a_few_calls_and_exits() -> Outcome {
    skip_if_far!("it counts what this machine's processes hold");
    if let Some(socket) = env::var_os("TOOLS_SOCKET") {
        let server = builder()
            .socket_path(socket)
            .transport(Transport::Socket)
            .build()?;
        let pane = server.panes()?.one()?.pane.clone();
        server.options().get::<String>("@flag")?;
        (0..10).try_for_each(|_| pane.info().map(drop))?;
        process::exit(7);
    }
    nothing_grows(|server, _| {
        let mut tool = child_of("growth::a_tool_that_makes_a_few_calls_and_exits");
        let output = tool.env("TOOLS_SOCKET", server.socket_path()).output()?;
        assert_eq!(output.status.code(), Some(7), "{output:?}");
        Ok(())
    })
}

#[test]
fn runs() -> Outcome {
    nothing_grows(|_, pane| {
        assert!(pane.run("true")?.success());
        Ok(())
    })
}

#[test]
fn jobs() -> Outcome {
    // A pane lists its latest jobs, and the first rounds are too few to fill that list.
    only_the_daemon_grows(40, |_, pane| {
        let job = pane.start("read _")?;
        fails!(job.wait(Duration::from_millis(1)), WaitTimedOut);
        pane.send_line("")?;
        assert!(job.wait(LONG)?.success());
        Ok(())
    })
}

#[test]
fn waits() -> Outcome {
    nothing_grows(|_, pane| {
        pane.wait_for_text("$", LONG)?;
        fails!(pane.wait_for_exit(Duration::ZERO), WaitTimedOut);
        let mut waits = WaitSet::new();
        waits.text((), pane, Wait::text("$"));
        waits.next(LONG)?.ok_or("the set is empty")?.1?;
        Ok(())
    })
}

#[test]
fn watches() -> Outcome {
    nothing_grows(|_, pane| {
        let mut watch = pane.watch()?;
        pane.send_line("")?;
        watch.recv_timeout(LONG)?.ok_or("the watch ended")?;
        Ok(())
    })
}

#[test]
fn events() -> Outcome {
    nothing_grows(|server, pane| {
        let mut events = pane.session()?.events()?;
        server.buffers().set("news", "text")?;
        events.recv_timeout(LONG)?.ok_or("the stream ended")?;
        Ok(server.buffers().delete("news")?)
    })
}

#[test]
fn server_events() -> Outcome {
    nothing_grows(|server, pane| {
        let mut events = server.events()?;
        let window = NewWindow::named(NAME).argv(["cat", "-"]);
        let made = pane.session()?.new_window(window)?;
        made.pane
            .split(Split::new(Direction::Down).argv(["cat", "-"]))?;
        made.window.kill()?;
        events.recv_timeout(LONG)?.ok_or("the stream ended")?;
        Ok(())
    })
}

#[test]
fn buffers() -> Outcome {
    nothing_grows(|server, _| {
        let buffers = server.buffers();
        buffers.set("name", "text")?;
        assert_eq!(buffers.get("name")?, "text");
        Ok(buffers.delete("name")?)
    })
}

#[test]
fn channels() -> Outcome {
    // A channel needs `if-shell` and `run-shell -C`, whose commands tmux never frees.
    only_the_daemon_grows(2000, |server, _| {
        let channel = server.channel("name");
        channel.signal()?;
        Ok(channel.wait(LONG)?)
    })
}

#[test]
fn creating_and_killing() -> Outcome {
    nothing_grows(|server, _| {
        let made = server.new_session(NewSession::new().argv(["cat", "-"]))?;
        let split = Split::new(Direction::Down).argv(["cat", "-"]);
        made.pane.split(split)?.kill()?;
        let window = NewWindow::new().argv(["cat", "-"]);
        made.session.new_window(window)?.window.kill()?;
        Ok(made.session.kill()?)
    })
}
