//! Who can read a store, and when it goes.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Has a child follow `%0` in each way, and kills it. Returns the store's folder.
fn after_a_killed_caller(child: &mut process::Command, pane: &Pane) -> Outcome<PathBuf> {
    let socket = pane.server().socket_path().to_owned();
    let (mut caller, _) = until_ready(child.env("SOCKET", socket))?;
    caller.kill()?;
    caller.wait()?;
    folder(pane)
}

#[test]
fn only_its_owner_can_read_a_store() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    let (print, bytes) = long_lines(&server, 4000)?;
    let pane = on_cue(&server, &print)?;
    let (log, dir) = (pane.log()?, folder(&pane)?);
    pane.send_text("\n")?;
    eventually!(log.end()? == bytes.len() as u64);
    let files = fs::read_dir(&dir)?.map(|entry| entry.map(|it| it.path()));
    for path in files.chain([Ok(dir.clone())]) {
        let path = path?;
        assert_eq!(
            fs::metadata(&path)?.permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
    Ok(())
}

#[test]
fn the_last_watch_leaves_nothing() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let before = pane.options().all()?;
    let (first, second, dir) = (pane.watch()?, pane.watch()?, folder(&pane)?);
    drop(first);
    assert!(is_piped(&pane)?);
    drop(second);
    assert!(!is_piped(&pane)?);
    eventually!(!dir.exists());
    assert_eq!(pane.options().all()?, before);
    Ok(())
}

#[test]
fn a_store_goes_with_its_last_watcher_though_another_was_killed() -> Outcome {
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let pane = on_cue(&server, "printf still; read go")?;
        let mut watch = pane.watch()?;
        let dir = after_a_killed_caller(child, &pane)?;
        pane.send_text("\n")?;
        assert_eq!(read_some(&mut watch, 5)?, b"still");
        drop(watch);
        eventually!(!is_piped(&pane)? && !dir.exists());
        Ok(())
    };
    with_child(parent, || {
        let _watch = childs_pane()?.watch()?;
        ready("")
    })
}

#[test]
fn a_log_goes_with_its_pane_or_daemon_though_every_caller_was_killed() -> Outcome {
    let parent = |child: &mut process::Command| {
        for ending in ["kill-pane", "kill-server", "SIGKILL"] {
            let (server, Created { pane, .. }) = session()?;
            server.new_session("another")?;
            let dir = after_a_killed_caller(child, &pane)?;
            let writer = writer_of(&dir)?;
            pane.log()?.end()?;
            match ending {
                "kill-pane" => pane.kill()?,
                "kill-server" => server.kill()?,
                _ => signal(server.info()?.pid, Sig::KILL)?,
            }
            eventually!(!dir.exists() && !is_running(writer));
        }
        Ok(())
    };
    with_child(parent, || {
        let pane = childs_pane()?;
        let _watches = (pane.log()?.watch_from(0)?, pane.watch()?);
        pane.pipe_to_file("/dev/null")?;
        ready("")
    })
}

#[test]
fn a_reader_that_is_far_behind_gets_all_though_the_store_goes_with_its_pane() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    server.new_session("another")?;
    let (print, bytes) = long_lines(&server, 6000)?;
    let pane = on_cue(&server, &print)?;
    let (log, dir) = (pane.log()?, folder(&pane)?);
    let unread = log.watch_from(0)?;
    pane.send_text("\n")?;
    eventually!(log.end()? == bytes.len() as u64);
    pane.kill()?;
    eventually!(!dir.exists());
    assert!(read_all(unread)? == bytes);
    Ok(())
}

#[test]
fn a_frozen_reader_holds_up_neither_the_pane_nor_other_readers() -> Outcome {
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let (print, bytes) = long_lines(&server, 8000)?;
        let pane = on_cue(&server, &print)?;
        let (mut frozen, _) = until_ready(child.env("SOCKET", server.socket_path()))?;
        let pid = rustix::process::Pid::from_child(&frozen);
        rustix::process::kill_process(pid, Sig::STOP)?;
        let watch = pane.watch()?;
        pane.send_text("\n")?;
        let got = read_all(watch);
        frozen.kill()?;
        frozen.wait()?;
        assert!(got? == bytes);
        Ok(())
    };
    with_child(parent, || {
        let _watch = childs_pane()?.watch()?;
        ready("")
    })
}

#[test]
fn a_store_whose_processes_are_killed_gives_an_error_and_is_replaced() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "read go; printf again; read go")?;
    let (mut watch, dir) = (pane.log()?.watch_from(0)?, folder(&pane)?);
    let writer = writer_of(&dir)?;
    signal(parent_of(writer)?, Sig::KILL)?;
    signal(writer, Sig::KILL)?;
    pane.stop_pipe()?;
    assert_contains(fails!(watch.recv_timeout(LONG), Io), "was killed");
    eventually!(!dir.exists());

    let mut watch = pane.watch()?;
    pane.send_text("\n\n")?;
    assert_eq!(read_some(&mut watch, 5)?, b"again");
    Ok(())
}

#[test]
fn a_store_that_is_removed_gives_an_error_and_its_keeper_goes_with_the_pane() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    server.new_session("another")?;
    let (mut watch, dir) = (pane.log()?.watch_from(0)?, folder(&pane)?);
    let writer = writer_of(&dir)?;
    let keeper = parent_of(writer)?;
    // It is moved first, so that the watch cannot add a file while it is being emptied.
    let moved = dir.with_extension("moved");
    fs::rename(&dir, &moved)?;
    fs::remove_dir_all(moved)?;
    let error = watch.read_to_end(&mut Vec::new()).unwrap_err();
    assert_contains(error.to_string(), "it was removed");
    drop(watch);
    pane.kill()?;
    eventually!(!is_running(writer) && !is_running(keeper));
    Ok(())
}
