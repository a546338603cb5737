//! Logs, and the store that they share with watches.

mod behind;
mod format;
mod jobs;
mod lifetime;
mod waits;

use std::io::Read;
use std::path::PathBuf;
use std::{env, fs, process, thread};

use tmuxkit::watch::{Notice, ProgressState};

use crate::fixture::*;

const MIB: u64 = 1 << 20;

/// A kept pane whose terminal changes nothing, and that runs `program` once it is sent a line.
fn on_cue(server: &Server, program: &str) -> Outcome<Pane> {
    let line = format!("stty raw -echo; printf waiting; read go; {program}");
    let pane = server
        .new_session(NewSession::new().shell(line).drain_on_exit())?
        .pane;
    pane.wait_for_text("waiting", LONG)?;
    Ok(pane)
}

/// A file of `count` numbered lines of 1,000 bytes. Returns the command that prints it, and its
/// bytes. tmux draws nothing of a line but its number, so it is quick with them.
fn long_lines(server: &TestServer, count: usize) -> Outcome<(String, Vec<u8>)> {
    let line = |number| format!("\x1b]777;{:x<985}\x07{number:07}\n", "");
    let (bytes, file) = (
        String::from_iter((0..count).map(line)),
        server.dir().join("lines"),
    );
    fs::write(&file, &bytes)?;
    Ok((format!("cat {}", quote(&file)), bytes.into()))
}

/// The folder of the pane's store, as this process reaches it.
pub fn folder(pane: &Pane) -> Outcome<PathBuf> {
    let dir = pane.format("#{@tmuxkit-store}")?;
    assert!(!dir.is_empty(), "the pane names no store");
    Ok(format!("{}{dir}", far_root()).into())
}

/// The process that writes the store at `dir`.
fn writer_of(dir: &std::path::Path) -> Outcome<u32> {
    Ok(fs::read_to_string(dir.join("writer"))?.trim().parse()?)
}

fn size_on_disk(pane: &Pane) -> Outcome<u64> {
    let entries = fs::read_dir(folder(pane)?)?.flatten();
    Ok(entries
        .flat_map(|it| it.metadata())
        .map(|it| it.len())
        .sum())
}

fn is_piped(pane: &Pane) -> Outcome<bool> {
    Ok(pane.format("#{pane_pipe}")? == "1")
}

fn read_all(mut watch: PaneWatch) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(more) = watch.recv_timeout(LONG)? {
        bytes.extend(more);
    }
    Ok(bytes)
}

fn read_some(watch: &mut PaneWatch, count: usize) -> Outcome<Vec<u8>> {
    let mut bytes = vec![0; count];
    watch.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// A server whose processes can write no file past 100 kB or 200 kB. A write then fails as one to a
/// full disk does.
fn server_with_a_small_disk() -> Outcome<(TestServer, tempfile::TempDir)> {
    let dir = tempfile::tempdir()?;
    let limited = format!("ulimit -f 200; exec {} \"$@\"", quote(tmux()));
    let limited = script(&dir.path().join("tmux"), &limited)?;
    Ok((TestServer::with(builder().binary(limited))?, dir))
}

/// `%0` of the server that the parent has named.
fn childs_pane() -> Outcome<Pane> {
    let server = builder().socket_path(env::var("SOCKET")?).build()?;
    Ok(server.pane("%0".parse()?)?)
}

#[test]
fn a_log_has_the_first_byte_and_can_be_read_after_the_last() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    fn program<T: NewPane>(options: T) -> T {
        options.argv(["printf", "a\\tb"]).logged().drain_on_exit()
    }
    let made = server.new_session(program(NewSession::new()))?;
    let window = made.session.new_window(program(NewWindow::new()))?.pane;
    let split = made.pane.split(program(Split::new(Direction::Down)))?;
    for pane in [made.pane, window, split] {
        pane.wait_for_exit(LONG)?;
        let log = pane.log()?;
        assert_eq!(read_all(log.watch_from(0)?)?, b"a\tb");
        assert_eq!(log.end()?, 3);
        assert_contains(fails!(log.watch_from(4), InvalidInput), "past");
        log.stop()?;
        fails!(pane.log(), PaneDead);
    }
    Ok(())
}

#[test]
fn readers_at_any_pace_and_a_file_get_the_same_bytes_at_the_same_offsets() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    let (print, bytes) = long_lines(&server, 12_000)?;
    let pane = on_cue(&server, &print)?;
    let file = server.dir().join("a file");
    let quick = pane.watch_with(WatchOptions::new().buffer(bytes.len()))?;
    pane.pipe_to_file(&file)?;
    let log = reach(&server).build()?.pane(pane.id())?.log()?;
    // It is not read until all is over, and that is more than a watch would keep for it.
    let slow = log.watch_from(0)?;
    pane.send_text("\n")?;
    assert!(read_all(quick)? == bytes);
    assert!(read_all(slow)? == bytes);
    assert_eq!(log.end()?, bytes.len() as u64);
    eventually!(fs::read(&file)? == bytes);

    let mut late = log.watch_from(7_654_321)?;
    assert_eq!(read_some(&mut late, 2000)?, bytes[7_654_321..][..2000]);
    assert_eq!(late.offset(), 7_656_321);
    Ok(())
}

#[test]
fn a_reader_that_was_killed_goes_on_from_its_offset() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let (print, bytes) = long_lines(&server, 3000)?;
        let pane = on_cue(&server, &format!("{print}; read go; printf later"))?;
        let (mut reader, offset) = until_ready(child.env("SOCKET", server.socket_path()))?;
        reader.kill()?;
        reader.wait()?;
        pane.send_text("\n")?;
        assert_eq!(offset, "1500000");
        let rest = read_all(pane.log()?.watch_from(offset.parse()?)?)?;
        assert!(rest == [&bytes[1_500_000..], b"later"].concat());
        Ok(())
    };
    with_child(parent, || {
        let pane = childs_pane()?;
        let mut watch = pane.log()?.watch_from(0)?;
        pane.send_text("\n")?;
        read_some(&mut watch, 1_500_000)?;
        ready(watch.offset())
    })
}

#[test]
fn a_reader_whose_link_was_cut_goes_on_from_its_offset() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    skip_if_far!("it has a launcher of its own");
    skip_unless_installed!(SSHD);
    let (owner, sshd) = (TestServer::new()?, Sshd::start("")?);
    let (print, bytes) = long_lines(&owner, 9000)?;
    let pane = on_cue(&owner, &print)?;
    let server = reach(&owner).launcher(sshd.launcher()).build()?;
    let log = server.pane(pane.id())?.log()?;
    let mut watch = log.watch_from(0)?;
    pane.send_text("\n")?;
    let mut got = read_some(&mut watch, 1000)?;
    sshd.cut();
    let ended = watch.read_to_end(&mut got).unwrap_err();
    assert_contains(ended.to_string(), "ssh");
    assert_eq!(watch.offset(), got.len() as u64);
    got.extend(read_all(log.watch_from(watch.offset())?)?);
    assert!(got == bytes);
    Ok(())
}

#[test]
fn a_log_keeps_its_newest_bytes_and_tells_exactly_what_it_has_dropped() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    let (print, bytes) = long_lines(&server, 20_000)?;
    let pane = on_cue(&server, &print)?;
    let (log, all) = (pane.log()?, bytes.len() as u64);
    log.keep(9 * MIB)?;
    let mut overtaken = log.watch_from(0)?;
    pane.send_text("\n")?;
    eventually!(log.end()? == all);
    assert!(size_on_disk(&pane)? <= 15 * MIB);

    let mut gaps = 0;
    while overtaken.offset() < all {
        let at = overtaken.offset() as usize;
        match overtaken.recv_timeout(LONG) {
            Err(Error::Gap { lost, .. }) => {
                assert_eq!(overtaken.offset(), at as u64 + lost);
                gaps += 1;
            }
            more => assert!(bytes[at..].starts_with(&more?.ok_or("the watch ended")?)),
        }
    }
    assert!(gaps > 0);

    log.keep(1000)?;
    assert!(size_on_disk(&pane)? <= 6 * MIB);
    let mut watch = log.watch_from(5)?;
    let gap = watch.recv_timeout(LONG);
    assert!(matches!(gap, Err(Error::Gap { lost, .. }) if lost == all - 1005));
    assert_eq!(read_all(watch)?, bytes[bytes.len() - 1000..]);
    Ok(())
}

#[test]
fn stopping_a_log_ends_its_readers_and_leaves_other_watches() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "printf one; read go; printf two; read go")?;
    let (log, mut other) = (pane.log()?, pane.watch()?);
    let (reader, dir) = (log.watch_from(0)?, folder(&pane)?);
    pane.send_text("\n")?;
    assert_eq!(read_some(&mut other, 3)?, b"one");
    log.stop()?;
    assert_eq!(read_all(reader)?, b"one");
    for gone in [log.end().map(drop), log.keep(1), log.stop()] {
        assert_contains(fails!(gone, NotFound), "log of pane %0");
    }
    pane.send_text("\n")?;
    assert_eq!(read_some(&mut other, 3)?, b"two");
    drop(other);
    assert!(!is_piped(&pane)?);
    eventually!(!dir.exists());

    assert_eq!(pane.log()?.end()?, 0);
    fails!(log.watch_from(0), NotFound);
    Ok(())
}

#[test]
fn stopping_a_log_ends_a_reader_of_a_pane_that_never_pauses() -> Outcome {
    let server = TestServer::new()?;
    let ticking = NewSession::new().shell("while echo tick; do sleep 0.02; done");
    let pane = server.new_session(ticking)?.pane;
    let remote = reach(&server).launcher(launcher().unwrap_or(Launcher::exec(["env"])));
    let log = remote.build()?.pane(pane.id())?.log()?;
    let mut reader = log.watch_from(0)?;
    read_some(&mut reader, 1)?;
    log.stop()?;
    eventually!(reader.recv_timeout(LONG)?.is_none());
    assert!(!is_piped(&pane)?);
    Ok(())
}

#[test]
fn a_fifo_gets_the_pipe_to_itself() -> Outcome {
    let server = TestServer::new()?;
    let (pane, fifo) = (on_cue(&server, "printf all")?, server.dir().join("fifo"));
    assert!(
        process::Command::new("mkfifo")
            .arg(&fifo)
            .status()?
            .success()
    );
    pane.pipe_to_file(&fifo)?;
    let (mut reader, mut got) = (fs::File::open(fifo)?, [0; 3]);
    fails!(pane.log(), PaneBusy);
    pane.send_text("\n")?;
    reader.read_exact(&mut got)?;
    assert_eq!(&got, b"all");
    Ok(())
}

#[test]
fn a_file_can_come_first_and_then_costs_little_room() -> Outcome {
    let server = TestServer::new()?;
    let (print, bytes) = long_lines(&server, 10_000)?;
    let pane = on_cue(&server, &format!("{print}; read go; printf end"))?;
    let file = server.dir().join("it's a\nfile");
    pane.pipe_to_file(&file)?;
    let second = pane.pipe_to_file(server.dir().join("second"));
    assert_contains(fails!(second, PaneBusy), "already goes to a file");
    pane.send_text("\n")?;
    eventually!(fs::metadata(&file)?.len() == bytes.len() as u64);
    eventually!(size_on_disk(&pane)? <= 6 * MIB);

    let watch = pane.watch()?;
    pane.send_text("\n")?;
    assert!(read_all(watch)?.ends_with(b"end"));
    eventually!(fs::read(&file)? == [&bytes[..], b"end"].concat());
    Ok(())
}

#[test]
fn somebody_elses_pipe_is_never_taken() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "printf theirs; read go")?;
    let (log, theirs) = (pane.log()?, server.dir().join("theirs"));
    let copy = format!("dd bs=1 of={}", quote(&theirs));
    // The option still names the store, which has lost the pipe.
    server.cmd(command(["pipe-pane", "-t", "%0", &copy]))?;
    eventually!(log.end().is_err_and(|error| error.is_not_found()));
    fails!(pane.log(), PaneBusy);
    fails!(pane.pipe_to_file(server.dir().join("ours")), PaneBusy);
    pane.send_text("\n")?;
    eventually!(fs::read(&theirs).is_ok_and(|bytes| bytes == b"theirs"));
    Ok(())
}

#[test]
fn watches_that_open_and_close_at_once_never_cut_one_another_off() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "exec dd bs=1")?;
    pane.send_text("\n")?;
    let take_turns = |mark: &str| -> Outcome {
        let pane = reach(&server).build()?.pane(pane.id())?;
        for _ in 0..10 {
            let mut watch = pane.watch()?;
            pane.send_text(mark)?;
            while !Text::from(watch.recv_timeout(LONG)?.ok_or("it ended")?).contains(mark) {}
        }
        Ok(())
    };
    thread::scope(|scope| {
        for mark in ["a", "b", "c"] {
            scope.spawn(|| take_turns(mark).unwrap());
        }
    });
    eventually!(!is_piped(&pane)?);
    Ok(())
}

#[test]
fn a_disk_that_takes_no_more_is_named_after_all_that_it_took() -> Outcome {
    skip_if_far!("it limits this machine's tmux");
    let (server, _dir) = server_with_a_small_disk()?;
    let (print, bytes) = long_lines(&server, 3000)?;
    let pane = on_cue(&server, &format!("{print}; printf end; read go"))?;
    let log = pane.log()?;
    let mut watch = log.watch_from(0)?;
    pane.send_text("\n")?;
    let mut got = Vec::new();
    let error = watch.read_to_end(&mut got).unwrap_err();
    assert_contains(error.to_string(), "the disk is full");
    assert!(got.len() > 100_000 && bytes.starts_with(&got));
    assert_contains(fails!(log.end(), Io), "tmuxkit-store-");
    assert_contains(fails!(pane.watch(), Io), "the disk is full");

    pane.wait_for_text("end", LONG)?;
    log.stop()?;
    assert_eq!(pane.log()?.end()?, 0);
    Ok(())
}

#[test]
fn notices_come_in_order_whatever_tmux_does_with_them() -> Outcome {
    let server = TestServer::new()?;
    let program = concat!(
        r"printf '\007\033]2;one\007\033]2;t'; read go; printf 'wo\033\\text\033]9;4;1;50\007'; ",
        r"printf '\033Ptmux;\033\033]777;notify;Build;d\303\251j\303\240\007\033\\'",
    );
    let pane = on_cue(&server, program)?;
    let mut notices = pane.watch()?.notices();
    pane.send_text("\n")?;
    assert_eq!(notices.recv_timeout(LONG)?, Some(Notice::Bell));
    assert_eq!(
        notices.recv_timeout(LONG)?,
        Some(Notice::Title("one".into()))
    );
    fails!(notices.recv_timeout(SHORT), WaitTimedOut);
    pane.send_text("\n")?;
    let rest = notices.collect::<Result<Vec<_>>>()?;
    let [
        Notice::Title(two),
        Notice::Progress { state, percent, .. },
        Notice::Notify { title, body, .. },
    ] = &rest[..]
    else {
        panic!("{rest:?}");
    };
    assert_eq!([two, title, body], ["two", "Build", "déjà"]);
    assert_eq!((*state, *percent), (ProgressState::Running, Some(50)));
    Ok(())
}

#[test]
fn a_wait_for_a_notice_ends_in_a_flood_that_has_none() -> Outcome {
    let server = TestServer::new()?;
    let pane = server.new_session(NewSession::new().argv(["yes"]))?.pane;
    fails!(pane.watch()?.notices().recv_timeout(SHORT), WaitTimedOut);
    Ok(())
}

#[test]
fn each_reader_of_lines_or_notices_goes_on_from_the_one_before() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    let program = r"printf '\033]2;a\033\\one\n\007\033]9;b\007t\033[1mwo\n\nthree'";
    let program = NewSession::new().shell(program).logged().drain_on_exit();
    let log = server.new_session(program)?.pane.log()?;

    let (mut offset, mut lines) = (0, Vec::new());
    while let mut reader = log.watch_from(offset)?.plain_lines()
        && let Some(line) = reader.recv_timeout(LONG)?
    {
        lines.push(line);
        offset = reader.offset();
    }
    assert_eq!(lines, ["one", "two", "", "three"]);

    let (mut offset, mut notices) = (0, Vec::new());
    while let mut reader = log.watch_from(offset)?.notices()
        && let Some(notice) = reader.recv_timeout(LONG)?
    {
        notices.push(notice);
        offset = reader.offset();
    }
    let all: Vec<_> = log.watch_from(0)?.notices().collect::<Result<_>>()?;
    assert_eq!((notices.len(), notices), (3, all));
    Ok(())
}
