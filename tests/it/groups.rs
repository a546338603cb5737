//! Raw commands: alone, in groups and in batches.

use std::{fs, process};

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
    fails!(server.cmd(say("a\0b")), InvalidInput);
    Ok(())
}

#[test]
fn an_error_shows_the_command_line() -> Outcome {
    let (server, _) = session()?;
    let message = fails!(server.cmd(command(["bogus", "two words"])), Tmux);
    assert_contains(message, "`bogus 'two words'`");
    Ok(())
}

#[test]
fn a_raw_new_session_starts_a_daemon() -> Outcome {
    let server = TestServer::new()?;
    server.kill()?;
    server.cmd(command(["new-session", "-d", "-s", "raw"]))?;
    assert_eq!(server.sessions()?.one()?.name, "raw");
    Ok(())
}

#[test]
fn a_group_returns_all_of_its_output() -> Outcome {
    let (server, _) = session()?;
    assert_eq!(server.group([say("a"), set("@x"), say("b")])?, "a\nb\n");
    assert_eq!(server.group([])?, "");
    Ok(())
}

/// Puts each kind of bad command in a group, after `padding` good ones.
fn stops_at_its_first_failure(padding: usize) -> Outcome {
    let (server, _) = session()?;
    let options = server.session_options();
    let fail_with = |bad: &Command| {
        let padding = (0..padding).map(|_| say("pad"));
        let commands = padding.chain([set("@before"), bad.clone(), set("@after")]);
        server.group(commands).unwrap_err()
    };

    let error = fail_with(&command(["kill-pane", "-t", "%99"]));
    assert!(error.is_not_found(), "{error}");
    assert_contains(error.to_string(), "kill-pane -t");
    assert_eq!(error.failed_command().unwrap().index, Some(padding + 1));
    assert_eq!(options.get("@before")?, Some(true));

    for bad in [
        command(["bogus"]),
        command(["kill-pane", "-Q"]),
        command(["run-shell", "exit 1"]),
    ] {
        let error = fail_with(&bad);
        let failed = error.failed_command().unwrap();
        assert_eq!(failed.index, Some(padding + 1), "{error}");
        assert_eq!(failed.line, bad.to_string());
    }
    assert_eq!(options.get::<bool>("@after")?, None);
    Ok(())
}

#[test]
fn a_group_stops_at_its_first_failure_and_names_it() -> Outcome {
    stops_at_its_first_failure(0)
}

#[test]
fn a_group_too_long_for_a_command_line_stops_at_its_first_failure_and_names_it() -> Outcome {
    stops_at_its_first_failure(2000)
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

/// Sends 500 commands, good and bad, as one batch, and checks the outcome of each.
fn check_a_mixed_batch(server: &Server) -> Outcome {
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
    Ok(())
}

#[test]
fn a_batch_gives_each_command_its_own_outcome() -> Outcome {
    let (server, _) = session()?;
    check_a_mixed_batch(&server)
}

#[test]
fn a_long_batch_or_group_takes_one_invocation() -> Outcome {
    let (server, _) = session()?;
    let (through, count) = counted(&server)?;
    check_a_mixed_batch(&through)?;
    assert_eq!(count(), 1);
    let output = through.group((0..3000).map(|n| say(&n.to_string())))?;
    assert_eq!(output, numbers(0..3000));
    assert_eq!(count(), 2);
    Ok(())
}

#[test]
fn every_command_of_a_batch_fails_when_no_daemon_is_up() -> Outcome {
    let server = TestServer::new()?;
    server.kill()?;
    let outcomes = server.batch([say("a"), say("b")]);
    assert_eq!(outcomes.len(), 2);
    for outcome in outcomes {
        fails!(outcome, DaemonNotUp);
    }
    Ok(())
}

#[test]
fn a_new_session_takes_variables_from_the_callers_environment() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let parent = |child: &mut process::Command| passes(child.env("DISPLAY", ":from-the-caller"));
    let child = || {
        let (_server, made) = session()?;
        let display = made.session.environment().get("DISPLAY")?;
        assert_eq!(display, Some(EnvValue::Set(":from-the-caller".into())));
        Ok(())
    };
    with_child(parent, child)
}

#[test]
fn raw_commands_read_and_write_the_callers_files() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let parent = |child: &mut process::Command| {
        let dir = tempfile::tempdir()?;
        passes(child.current_dir(dir.path()))
    };
    let child = || {
        let (server, _) = session()?;
        let contents: Vec<u8> = (0..=255).cycle().take(100_000).collect();
        fs::write("in", &contents)?;
        server.group([
            command(["load-buffer", "in"]),
            command(["save-buffer", "out"]),
            command(["save-buffer", "-a", "out"]),
        ])?;
        assert_eq!(fs::read("out")?, contents.repeat(2));
        for missing in [
            command(["load-buffer", "missing"]),
            command(["save-buffer", "no/dir"]),
            command(["source-file", "missing"]),
        ] {
            assert_contains(fails!(server.cmd(missing), Tmux), "No such file");
        }
        Ok(())
    };
    with_child(parent, child)
}

#[test]
fn a_long_batch_lets_other_clients_in_between_its_invocations() -> Outcome {
    let (server, _) = session()?;
    let (through, count) = counted(&server)?;
    let outcomes = through.batch((0..2000).map(|n| say(&n.to_string())));
    let output: Vec<u8> = outcomes
        .into_iter()
        .flat_map(|outcome| outcome.unwrap().into_bytes())
        .collect();
    assert_eq!(Text::from(output), numbers(0..2000));
    assert_eq!(count(), 4);
    Ok(())
}

#[test]
fn a_long_group_keeps_braces_and_quotes_and_leaves_no_variable() -> Outcome {
    let (server, _) = session()?;
    let text = "} { \" ' \\ ; $x";
    let store = command(["set-option", "-g", "@text", text]);
    server.group((0..300).map(|_| set("@pad")).chain([store]))?;
    assert_eq!(
        server.session_options().get("@text")?,
        Some(String::from(text))
    );

    let failing = (0..300)
        .map(|_| set("@pad"))
        .chain([command(["kill-pane", "-t", "%99"])]);
    fails!(server.group(failing), NotFound);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_group_that_would_hold_up_the_daemon_is_refused_before_any_of_it_runs() -> Outcome {
    let (server, _) = session()?;
    let first = || [set("@ran"), command(["run-shell", "true"])].into_iter();
    let many = first().chain((0..5001).map(|_| say("x")));
    assert_contains(fails!(server.group(many), InvalidInput), "5000");
    let long = first().chain([say(&"x".repeat(2 << 20))]);
    fails!(server.group(long), TooLarge);
    assert_eq!(server.session_options().get::<bool>("@ran")?, None);
    Ok(())
}

#[test]
fn a_message_is_short_however_long_the_command() -> Outcome {
    let (server, _) = session()?;
    let words = Command::new("kill-pane").args((0..10_000).map(|n| n.to_string()));
    let name = Command::new("x".repeat(10_000));
    for long in [words, name] {
        let message = server.cmd(long).unwrap_err().to_string();
        assert!(message.len() < 2100, "{} bytes", message.len());
    }
    Ok(())
}
