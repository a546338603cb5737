//! Handles written down, and picked up by another process.

use std::os::unix::fs::symlink;
use std::{env, fs, process};

use proptest::prelude::*;

use crate::fixture::*;

/// Tokens in version 1 of the format. Users have stored such lines, so these files never change.
const SESSION: &str = include_str!("tokens-v1/session.txt");
const WINDOW: &str = include_str!("tokens-v1/window.txt");
const PANE: &str = include_str!("tokens-v1/pane.txt");
const JOB: &str = include_str!("tokens-v1/job.txt");
const CURSOR: &str = include_str!("tokens-v1/cursor.txt");

/// Each of those, with a function that parses a token of its kind and prints it again.
const STORED: [(&str, Reprint); 5] = [
    (SESSION, reprint::<Session>),
    (WINDOW, reprint::<Window>),
    (PANE, reprint::<Pane>),
    (JOB, reprint::<Job>),
    (CURSOR, reprint::<OutputCursor>),
];

type Reprint = fn(&str) -> Result<String>;

fn reprint<T: Resumable>(text: &str) -> Result<String> {
    Ok(text.parse::<Token<T>>()?.to_string())
}

fn resume<T: Resumable>(server: &Server, text: &str) -> Result<T> {
    server.resume(&text.parse()?)
}

/// The numbers of a token that say which object it is for, without those that name the daemon.
fn body(token: &str) -> Vec<&str> {
    let words: Vec<_> = token.split('.').collect();
    words[5..words.len() - 1].into()
}

/// A token of each kind, for one new session.
struct Tokens {
    session: Token<Session>,
    window: Token<Window>,
    pane: Token<Pane>,
    job: Token<Job>,
    cursor: Token<OutputCursor>,
}

impl Tokens {
    fn of(made: &Created) -> Result<Self> {
        let job = made.pane.start("echo old; (exit 3)")?;
        job.wait(LONG)?;
        Ok(Self {
            session: made.session.token()?,
            window: made.window.token()?,
            pane: made.pane.token()?,
            job: job.token()?,
            cursor: made.pane.output_cursor()?.token()?,
        })
    }

    fn resume_each(&self, server: &Server) -> [Result<()>; 5] {
        [
            server.resume(&self.session).map(drop),
            server.resume(&self.window).map(drop),
            server.resume(&self.pane).map(drop),
            server.resume(&self.job).map(drop),
            server.resume(&self.cursor).map(drop),
        ]
    }
}

#[test]
fn each_kind_resumes_in_another_process() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (server, _) = session()?;
        let made = server.new_session("second")?;
        let tokens = Tokens::of(&made)?;
        made.pane.run("echo fresh")?;
        child
            .env("SOCKET", server.socket_path())
            .env("SESSION", tokens.session.to_string())
            .env("WINDOW", tokens.window.to_string())
            .env("PANE", tokens.pane.to_string())
            .env("JOB", tokens.job.to_string())
            .env("CURSOR", tokens.cursor.to_string());
        passes(child)?;
        assert_eq!(made.session.info()?.name, "by the child");
        assert_eq!(made.window.info()?.name, "by the child");
        assert_eq!(made.pane.info()?.title, "by the child");
        Ok(())
    };
    let child = || {
        let server = builder().socket_path(env::var("SOCKET")?).build()?;
        resume::<Session>(&server, &env::var("SESSION")?)?.rename("by the child")?;
        resume::<Window>(&server, &env::var("WINDOW")?)?.rename("by the child")?;
        resume::<Pane>(&server, &env::var("PANE")?)?.set_title("by the child")?;
        let ran = resume::<Job>(&server, &env::var("JOB")?)?.wait(LONG)?;
        assert_eq!((ran.status, ran.output.to_str()), (3, Some("old\n")));
        let new = resume::<OutputCursor>(&server, &env::var("CURSOR")?)?.read()?;
        assert_contains(&new.text, "fresh\n");
        assert!(!new.lost && !new.text.contains("old\n"), "{new:?}");
        Ok(())
    };
    with_child(parent, child)
}

#[test]
fn a_token_is_stale_once_the_daemon_has_restarted() -> Outcome {
    let (server, made) = session()?;
    let tokens = Tokens::of(&made)?;
    server.kill()?;
    for resumed in tokens.resume_each(&server) {
        fails!(resumed, DaemonNotUp);
    }
    let successor = server.new_session("main")?;
    assert_eq!(successor.pane.id(), made.pane.id());
    for resumed in tokens.resume_each(&server) {
        fails!(resumed, Stale);
    }
    // A handle that outlived its daemon does not give a token for the next one.
    fails!(server.resume(&made.pane.token()?), Stale);
    Ok(())
}

#[test]
fn a_token_for_what_has_gone_is_not_found() -> Outcome {
    let (server, _) = session()?;
    let made = server.new_session("brief")?;
    let tokens = Tokens::of(&made)?;
    made.session.kill()?;
    for resumed in tokens.resume_each(&server) {
        fails!(resumed, NotFound);
    }
    Ok(())
}

#[test]
fn another_servers_token_is_refused() -> Outcome {
    let (_server, made) = session()?;
    let (other, _) = session()?;
    for resumed in Tokens::of(&made)?.resume_each(&other) {
        assert_contains(fails!(resumed, InvalidInput), "another server");
    }
    Ok(())
}

#[test]
fn a_socket_may_have_any_path_and_be_reached_by_a_link() -> Outcome {
    let outer = TestServer::new()?;
    let dir = outer.dir().join("a b.日本");
    fs::create_dir(&dir)?;
    symlink(&dir, outer.dir().join("link"))?;
    let server = builder()
        .socket_path(dir.join("сокет 1"))
        .config("/dev/null")
        .build()?;
    // This daemon ends with its program, and that ends with the outer server's folder.
    let program = format!("while [ -d {} ]; do sleep 1; done", quote(&dir));
    let made = server.new_session(NewSession::new().argv(["/bin/sh", "-c", &program]))?;

    let text = made.pane.token()?.to_string();
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '.';
    assert!(text.chars().all(is_plain), "{text}");
    assert_eq!(resume::<Pane>(&server, &text)?, made.pane);
    let by_link = builder().socket_path(outer.dir().join("link/сокет 1"));
    let resumed = resume::<Pane>(&by_link.build()?, &text)?;
    assert_eq!(resumed.token()?.to_string(), text);
    Ok(server.kill()?)
}

#[test]
fn a_cursor_that_is_saved_after_each_read_misses_and_repeats_nothing() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    let mut saved = printer.pane.output_cursor()?.token()?.to_string();
    let wrapped = "Zoë, ".repeat(9) + "wrapped\n";
    for text in ["half", " a line\n", "", &numbers(0..300), &wrapped, "end"] {
        printer.print(text)?;
        let mut cursor = resume::<OutputCursor>(&server, &saved)?;
        let new = cursor.read()?;
        assert_eq!(new.text, text);
        assert!(!new.lost);
        saved = cursor.token()?.to_string();
    }
    Ok(())
}

#[test]
fn a_cursors_token_has_none_of_the_panes_text() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    // This word could pass for one of a token's numbers.
    let secret = "5ec2e7c0ffee";
    printer.print(&(format!("{secret}\n").repeat(12) + secret))?;
    let token = printer.pane.output_cursor()?.token()?.to_string();

    let in_hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    let digits = token.replace('.', "");
    for part in secret.as_bytes().windows(4) {
        let reversed = Vec::from_iter(part.iter().rev().copied());
        assert!(!digits.contains(&in_hex(part)) && !digits.contains(&in_hex(&reversed)));
    }
    assert!(!digits.contains(secret), "{token}");
    Ok(())
}

#[test]
fn stored_tokens_parse_and_print_the_same() -> Outcome {
    for (stored, reprint) in STORED {
        assert_eq!(reprint(stored)?, stored.trim_end());
    }
    Ok(())
}

/// A stored cursor is of use only while the same screen still gives the same numbers.
#[test]
fn the_same_objects_are_still_written_as_in_the_stored_tokens() -> Outcome {
    let (server, _) = session()?;
    let mut printer = Printer::new(&server)?;
    printer.print(&(numbers(0..12) + "a line that wraps round\nZoë> "))?;
    let pane = printer.pane;
    for (token, stored) in [
        (pane.session()?.token()?.to_string(), SESSION),
        (pane.window()?.token()?.to_string(), WINDOW),
        (pane.token()?.to_string(), PANE),
        (pane.output_cursor()?.token()?.to_string(), CURSOR),
    ] {
        assert_eq!(body(&token), body(stored));
    }

    // A job's own number differs each time.
    pane.respawn(Respawn::new().argv(["/bin/sh"]))?;
    let job = pane.start("true")?.token()?.to_string();
    assert_eq!((body(&job)[0], body(&job).len()), (body(JOB)[0], 2));
    Ok(())
}

#[test]
fn space_and_line_ends_around_a_token_are_ignored() -> Outcome {
    for (stored, reprint) in STORED {
        let token = stored.trim_end();
        for (before, after) in [
            ("", ""),
            (" ", " "),
            ("\n", "\n"),
            ("\r\n\t", " \r\n\r\n"),
            ("\u{feff}", "\r\n"),
        ] {
            assert_eq!(reprint(&[before, token, after].concat())?, token);
        }
    }
    Ok(())
}

#[test]
fn a_token_of_another_kind_or_version_is_refused_as_that() {
    for (stored, _) in STORED {
        for (_, reprint) in STORED.iter().filter(|(other, _)| *other != stored) {
            assert_contains(fails!(reprint(stored), InvalidInput), "it is for a ");
        }
    }
    let later = PANE.replace("tmuxkit1", "tmuxkit2");
    assert_contains(fails!(reprint::<Pane>(&later), InvalidInput), "format 2");
    assert_contains(fails!(reprint::<Pane>("%3"), InvalidInput), "tmuxkit1.");
}

#[test]
fn a_token_that_is_cut_anywhere_is_refused() {
    for (stored, reprint) in STORED {
        let token = stored.trim_end();
        for at in 1..token.len() {
            fails!(reprint(&token[..at]), InvalidInput);
            fails!(reprint(&token[at..]), InvalidInput);
        }
        for mangled in [
            String::new(),
            token.to_uppercase(),
            format!("{token}\n{token}"),
            format!("\"{token}\""),
            token.repeat(40_000),
        ] {
            fails!(reprint(&mangled), InvalidInput);
        }
    }
}

#[test]
fn any_change_to_a_token_is_refused() -> Outcome {
    // Each edit puts some text in place of up to three characters.
    let text = prop_oneof![
        "[0-9a-f.]{0,3}",
        "[ -~\r\n]{0,3}",
        any::<char>().prop_map(String::from),
    ];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, text), 1..4);
    seeded(4000).run(&(0..STORED.len(), edits), |(kind, edits)| {
        let (stored, reprint) = STORED[kind];
        let mut letters = Vec::from_iter(stored.trim_end().chars());
        for (at, length, text) in edits {
            let start = at.index(letters.len() + 1);
            letters.splice(start..letters.len().min(start + length), text.chars());
        }
        let mangled = String::from_iter(letters);
        if mangled.trim_start_matches('\u{feff}').trim() != stored.trim_end() {
            let parsed = reprint(&mangled);
            let is_refused = matches!(parsed, Err(Error::InvalidInput { .. }));
            prop_assert!(is_refused, "{mangled:?} gave {parsed:?}");
        }
        Ok(())
    })?;
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn with_serde_a_token_is_its_line() -> Outcome {
    use serde_json::{from_value, json, to_value};
    let (server, made) = session()?;
    let token = made.pane.token()?;
    let json = to_value(&token)?;
    assert_eq!(json, json!(token.to_string()));
    assert_eq!(
        server.resume::<Pane>(&from_value(json.clone())?)?,
        made.pane
    );

    let refused = from_value::<Token<Window>>(json).unwrap_err();
    assert_contains(refused.to_string(), "it is for a pane");
    assert!(from_value::<Token<Pane>>(json!(3)).is_err());
    Ok(())
}
