//! Each stated limit, at it and just past it, in a process whose memory is capped.
//!
//! The limits on unread events and on a filter's depth are tested with events and filters.

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::fixture::*;

const MIB: usize = 1 << 20;

/// Runs a test in a process that fails once it, or its daemon, needs more than this much memory.
fn within(bytes: usize, test: impl FnOnce(&TestServer, Created) -> Outcome) -> Outcome {
    skip_if_far!("the cap is on this machine's processes");
    in_own_process(|| {
        let cap = Some(bytes as u64);
        let limit = Rlimit {
            current: cap,
            maximum: cap,
        };
        setrlimit(Resource::Data, limit)?;
        let (server, made) = session()?;
        test(&server, made)
    })
}

fn text(length: usize) -> String {
    "x".repeat(length)
}

#[test]
fn the_small_limits_are_exact() -> Outcome {
    within(128 * MIB, |server, made| {
        made.window.rename(text(4096))?;
        fails!(made.window.rename(text(4097)), InvalidInput);
        assert_eq!(made.window.info()?.name, text(4096));
        made.pane.set_title(text(4096))?;
        fails!(made.pane.set_title(text(4097)), InvalidInput);
        assert_eq!(made.pane.info()?.title, text(4096));

        let pipe = |length: usize| format!("cat >/dev/null; : {}", text(length - 18));
        fails!(made.pane.pipe_to_command(pipe(8001)), TooLarge);
        made.pane.pipe_to_command(pipe(8000))?;
        let person = server.attach(&made.session)?;
        person.client().message(text(8000))?;
        fails!(person.client().message(text(8001)), TooLarge);

        let counter = "stty -echo; echo counting; head -n 1 | wc -c; exec cat";
        made.pane.respawn(Respawn::new().shell(counter))?;
        made.pane.wait_for_text("counting", LONG)?;
        let longest = if IS_LINUX { 4095 } else { 1023 };
        fails!(made.pane.send_line(text(longest + 1)), TooLarge);
        made.pane.send_line(text(longest))?;
        made.pane.wait_for_text((longest + 1).to_string(), LONG)?;

        let longest = if IS_LINUX { 107 } else { 103 };
        let room = longest - server.dir().as_os_str().len() - 1;
        let at = |length| builder().socket_path(server.dir().join(text(length)));
        fails!(at(room + 1).build(), InvalidInput);
        std::fs::hard_link(server.socket_path(), server.dir().join(text(room)))?;
        assert_eq!(at(room).build()?.sessions()?.len(), 1);
        Ok(())
    })
}

#[test]
fn a_layout_may_be_nested_64_deep() {
    let nested = |depth| {
        (0..depth).fold(LayoutTree::Pane, |inner, level| {
            let parts = [(1, LayoutTree::Pane), (100, inner)];
            match level % 2 {
                0 => LayoutTree::row(parts),
                _ => LayoutTree::column(parts),
            }
        })
    };
    assert!(nested(64).fit(1000, 1000).is_ok());
    fails!(nested(65).fit(1000, 1000), InvalidInput);
}

#[test]
fn one_invocation_holds_what_is_stated() -> Outcome {
    within(256 * MIB, |server, _| {
        let group = |count| vec![command(["set-option", "-ga", "@count", "x"]); count];
        fails!(server.group(group(5001)), InvalidInput);
        server.group(group(5000))?;
        assert_eq!(server.format("#{n:@count}")?, "5000");

        // The rest of the invocation counts too.
        let under = text(3 * MIB / 2 - 1024);
        server.options().set("@long", &under)?;
        let past = text(3 * MIB / 2 + 1);
        fails!(server.options().set("@long", past), TooLarge);
        assert!(server.options().get("@long")? == Some(under));
        Ok(())
    })
}

#[test]
#[ignore = "moves hundreds of megabytes"]
fn a_buffer_of_64_mib_goes_in_and_comes_out() -> Outcome {
    within(768 * MIB, |server, _| {
        let buffers = server.buffers();
        fails!(buffers.set("big", text(64 * MIB + 1)), TooLarge);
        buffers.set("big", text(64 * MIB))?;
        assert!(buffers.get("big")? == text(64 * MIB));
        server.cmd(command(["set-buffer", "-ab", "big", "x"]))?;
        fails!(buffers.get("big"), TooLarge);
        Ok(())
    })
}

#[test]
#[ignore = "moves hundreds of megabytes"]
fn a_pane_takes_64_mib() -> Outcome {
    within(768 * MIB, |_, Created { pane, .. }| {
        let counter = "stty raw -echo; echo counting; head -c 67108864 | wc -c; exec cat";
        pane.respawn(Respawn::new().shell(counter))?;
        pane.wait_for_text("counting", LONG)?;
        fails!(pane.send_text(text(64 * MIB + 1)), TooLarge);
        pane.send_text(text(64 * MIB))?;
        pane.wait_for_text("67108864", LONG * 4)?;
        Ok(())
    })
}

#[test]
#[ignore = "takes seconds"]
fn an_assumed_shell_takes_a_command_of_1_mib() -> Outcome {
    within(256 * MIB, |_, Created { pane, .. }| {
        let echo = |length: usize| Run::new(format!(": {}; echo ok", text(length - 11)));
        fails!(pane.run(echo(MIB + 1).assume_shell()), TooLarge);
        assert_eq!(pane.run(echo(MIB).assume_shell())?.output, "ok\n");
        Ok(())
    })
}

#[test]
#[ignore = "takes seconds"]
fn a_watch_keeps_8_mib_that_nobody_reads() -> Outcome {
    within(128 * MIB, |server, _| {
        let unread = |bytes: usize| -> Result<usize> {
            let printer = NewSession::new().shell(format!("head -c {bytes} /dev/zero"));
            let pane = server.new_session(printer.held().drain_on_exit())?.pane;
            let mut watch = pane.watch()?;
            pane.release()?;
            pane.wait_for_exit(LONG)?;
            let mut total = 0;
            while let Some(chunk) = watch.recv_timeout(LONG)? {
                total += chunk.len();
            }
            Ok(total)
        };
        assert_eq!(unread(8 * MIB)?, 8 * MIB);
        // The kernel's pipes hold a little more.
        fails!(unread(9 * MIB), Gap);
        Ok(())
    })
}
