//! Raw commands: alone, in groups and in batches.

use crate::fixture::*;

fn say(text: &str) -> Command {
    command(["display-message", "-p", "--", text])
}

fn set(name: &str) -> Command {
    command(["set-option", "-g", name, "1"])
}

#[test]
fn raw_arguments_are_literal() -> Outcome {
    let (server, _) = session()?;
    for text in [";", "a;", r"a\;", "-x", "{", "a ; kill-server"] {
        assert_eq!(server.cmd(say(text))?, format!("{text}\n"));
    }
    assert!(
        fails!(server.cmd(command(["bogus", "two words"])), Tmux).contains("`bogus 'two words'`")
    );
    fails!(server.cmd(say("a\0b")), InvalidInput);
    server.kill()?;
    server.cmd(command(["new-session", "-d", "-s", "raw"]))?;
    server.session_named("raw")?;
    Ok(())
}

#[test]
fn a_group_stops_at_its_first_failure_and_names_it() -> Outcome {
    let (server, _) = session()?;
    let is_set = |name| {
        server
            .session_options()
            .get::<bool>(name)
            .map(|value| value.is_some())
    };
    assert_eq!(
        (
            server.group([say("a"), set("@x"), say("b")])?,
            server.group([])?
        ),
        ("a\nb\n".into(), "".into())
    );
    for padding in [0, 2000] {
        let padded = |bad| {
            (0..padding)
                .map(|_| say("pad"))
                .chain([set("@before"), bad, set("@after")])
        };
        let error = server
            .group(padded(command(["kill-pane", "-t", "%99"])))
            .unwrap_err();
        assert!(
            error.is_not_found() && error.to_string().contains("kill-pane -t"),
            "{error}"
        );
        assert_eq!(error.failed_command().unwrap().index, Some(padding + 1));
        for bad in [
            command(["bogus"]),
            command(["kill-pane", "-Q"]),
            command(["run-shell", "exit 1"]),
        ] {
            let error = server.group(padded(bad.clone())).unwrap_err();
            let failed = error.failed_command().unwrap();
            assert_eq!(
                (failed.index, &failed.line),
                (Some(padding + 1), &bad.to_string()),
                "{error}"
            );
        }
        assert_eq!((is_set("@before")?, is_set("@after")?), (true, false));
    }
    Ok(())
}

#[test]
fn a_group_can_show_buffers_among_other_output() -> Outcome {
    let (server, _) = session()?;
    let show = || command(["show-buffer", "-b", "b"]);
    assert_eq!(
        server.group([
            say("a"),
            command(["set-buffer", "-b", "b", "B"]),
            show(),
            show(),
            say("c")
        ])?,
        "a\nBBc\n"
    );
    Ok(())
}

#[test]
fn a_batch_gives_each_command_its_own_outcome_in_one_invocation() -> Outcome {
    let (server, _) = session()?;
    let (through, count) = counted(&server)?;
    for server in [&*server, &through] {
        let round = [
            say("it's\n\"#{session_name}\";"),
            command(["kill-pane", "-t", "%99"]),
            command(["bogus"]),
            say("\0"),
            set("@x"),
        ];
        let outcomes = server.batch(round.iter().cycle().take(500).cloned());
        assert_eq!(outcomes.len(), 500);
        for round in outcomes.chunks(5) {
            assert_eq!(round[0].clone()?, "it's\n\"main\";\n");
            fails!(round[1].clone(), NotFound);
            assert!(fails!(round[2].clone(), Tmux).ends_with("failed: unknown command: bogus"));
            fails!(round[3].clone(), InvalidInput);
            assert_eq!(round[4].clone()?, "");
        }
    }
    assert_eq!(
        through
            .group((0..3000).map(|n| say(&n.to_string())))?
            .lines()
            .count(),
        3000
    );
    assert_eq!(count(), 2);
    server.kill()?;
    assert!(
        server
            .batch([say("a"), say("b")])
            .iter()
            .all(|outcome| outcome.as_ref().is_err_and(Error::is_daemon_not_up))
    );
    Ok(())
}

#[test]
fn raw_commands_read_and_write_the_callers_files() -> Outcome {
    if !is_child() {
        let dir = tempfile::tempdir()?;
        let mut test = child("groups::raw_commands_read_and_write_the_callers_files");
        return passes(
            test.current_dir(dir.path())
                .env("DISPLAY", ":from-the-caller"),
        );
    }
    let (server, made) = session()?;
    assert_eq!(
        made.session
            .environment()
            .get("DISPLAY")?
            .unwrap()
            .value()
            .unwrap(),
        ":from-the-caller"
    );
    let contents: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    std::fs::write("in", &contents)?;
    server.group([
        command(["load-buffer", "in"]),
        command(["save-buffer", "out"]),
        command(["save-buffer", "-a", "out"]),
    ])?;
    assert_eq!(std::fs::read("out")?, contents.repeat(2));
    for missing in [
        command(["load-buffer", "missing"]),
        command(["save-buffer", "no/dir"]),
        command(["source-file", "missing"]),
    ] {
        assert!(fails!(server.cmd(missing), Tmux).contains("No such file"));
    }
    Ok(())
}
