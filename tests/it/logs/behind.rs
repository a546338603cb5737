//! A store that is behind its pane, as on a busy disk, is never taken for one that has no more.

use std::time::Duration;

use super::*;

/// Longer than any silence that a reader waits for.
const HELD_UP: Duration = Duration::from_millis(700);

/// A store whose writer has been stopped, until this is dropped.
struct HeldUp(u32);

impl HeldUp {
    fn store_of(pane: &Pane) -> Outcome<Self> {
        let writer = writer_of(&folder(pane)?)?;
        let mut copier;
        eventually!({
            copier = children_of(writer)?.pop();
            copier.is_some()
        });
        let held_up = Self(copier.ok_or("the writer has no child")?);
        signal(held_up.0, Sig::STOP)?;
        eventually!(is_stopped(held_up.0));
        Ok(held_up)
    }

    /// Does `work`, and lets the store go on some way into that.
    fn for_the_start_of<T>(self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(move || {
                thread::sleep(HELD_UP);
                drop(self);
            });
            work()
        })
    }
}

impl Drop for HeldUp {
    fn drop(&mut self) {
        let _ = signal(self.0, Sig::CONT);
    }
}

#[test]
fn a_watch_of_a_kept_pane_ends_only_after_the_last_output() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "printf last")?;
    let mut watch = pane.watch()?;
    let held_up = HeldUp::store_of(&pane)?;
    pane.send_text("\n")?;
    pane.wait_for_exit(LONG)?;
    fails!(watch.recv_timeout(2 * HELD_UP), WaitTimedOut);
    drop(held_up);
    assert_eq!(read_all(watch)?, b"last");
    Ok(())
}

#[test]
fn a_job_that_is_cut_short_has_all_its_output() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let command = r#"sh -c 'read go; printf "a\tb\nlast$((1))\n"; exec sleep 100'"#;
    let job = pane.start(Run::new(command).logged())?;
    eventually!(pane.log()?.end()? > 0);
    let held_up = HeldUp::store_of(&pane)?;
    pane.send_line("go")?;
    eventually!(pane.info()?.command == "sleep");
    pane.wait_for_text("last1", LONG)?;
    pane.send_keys(["C-c".parse()?])?;
    pane.wait_for_shell(LONG)?;
    let ran = held_up.for_the_start_of(|| job.wait(LONG))?;
    assert_eq!(ran.output, "go\na\tb\nlast1\n^C\n");
    assert_eq!((ran.status, ran.truncated), (130, false));
    Ok(())
}

#[cfg(feature = "screen")]
#[test]
fn a_mirror_does_not_give_again_what_its_screen_shows() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "printf ' shown'; read go; printf later")?;
    pane.log()?;
    let held_up = HeldUp::store_of(&pane)?;
    pane.send_text("\n")?;
    pane.wait_for_text("shown", LONG)?;
    let (screen, watch) = held_up.for_the_start_of(|| pane.mirror())?;
    assert_eq!(screen.to_string(), "waiting shown\n");
    pane.send_text("\n")?;
    assert_eq!(read_all(watch)?, b"later");
    Ok(())
}

#[cfg(feature = "screen")]
#[test]
fn a_finished_recording_has_what_the_screen_showed() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "printf shown; read go")?;
    let file = server.dir().join("a.cast");
    let recording = pane.record(&file)?;
    let held_up = HeldUp::store_of(&pane)?;
    pane.send_text("\n")?;
    pane.wait_for_text("shown", LONG)?;
    held_up.for_the_start_of(|| recording.finish())?;
    assert_contains(fs::read(file)?, "shown");
    Ok(())
}
