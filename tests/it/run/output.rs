//! A job's output is its own and whole, or is marked, whatever is done to the cursor and the modes.

use proptest::prelude::*;

use super::{SHELLS, at_once, shell_as};
use crate::fixture::*;

#[track_caller]
fn is_whole(pane: &Pane, command: &str, output: &str) -> Outcome {
    let ran = pane.run(command)?;
    let found = (ran.output.to_str(), ran.truncated);
    assert_eq!(
        found,
        (Some(output), false),
        "{command}\n{}",
        pane.capture()?
    );
    Ok(())
}

fn in_each_shell(test: impl Fn(&Pane) -> Outcome + Sync) -> Outcome {
    let server = TestServer::new()?;
    at_once(&SHELLS, |argv| test(&shell_as(&server, argv, "")?))
}

#[test]
fn a_mode_that_an_earlier_job_left_on_loses_nothing() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane| {
        let long = "x".repeat(100);
        for mode in ["?1049h", "?47h", "3;6r", "?7l", "4h", "?6h"] {
            is_whole(pane, "echo OLD", "OLD\n")?;
            pane.run(format!(r"printf '\033[{mode}'"))?;
            let output = format!("{}{long}\n", numbers(1..101));
            is_whole(pane, &format!("seq 100; echo {long}"), &output)?;
        }
        assert_eq!(pane.run(r"printf '\033[?1049l'")?.output, "");
        is_whole(pane, "echo on", "on\n")
    })
}

#[test]
fn a_job_that_leaves_its_own_lines_is_marked() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane| {
        for command in [
            r"printf '\033[H'; echo hi",
            r"printf 'hi\nhi\nhi\n\033[3A'",
            r"printf '\0337\033[Hhi\0338'",
            r"printf '\033[3;1H\033[J'; echo hi",
            r"printf '\033[A\033[2K'; echo hi",
            r"printf '\033[1;5r\033[10;1H'; echo hi; echo hi",
        ] {
            is_whole(pane, "seq 30", &numbers(1..31))?;
            let job = pane.start(command)?;
            let ran = job.wait(LONG)?;
            assert!(ran.truncated, "{command}: {ran:?}");
            let is_own = |line| ["", "hi"].contains(&line);
            assert!(
                ran.output.to_string().lines().all(is_own),
                "{command}: {ran:?}"
            );
        }
        Ok(())
    })
}

#[test]
fn a_last_marker_above_the_first_is_found_at_once() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    pane.run("seq 30")?;
    let job = pane.start(r"printf '\033[H'; echo hi")?;
    pane.wait_for_shell(LONG)?;
    assert!(job.wait(std::time::Duration::ZERO)?.truncated);
    Ok(())
}

#[test]
fn a_job_that_redraws_its_own_lines_is_whole() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane| {
        is_whole(pane, r"printf 'old\rnew\r'", "new")?;
        is_whole(pane, r"printf 'a\nb\n\033[2Ac\nd\n'", "c\nd\n")?;
        is_whole(pane, r"printf 'a\n\033[?1049hb\033[?1049lc\n'", "a\nc\n")
    })
}

#[test]
fn what_happens_round_a_job_does_not_mark_it() -> Outcome {
    skip_unless_installed!("zsh");
    let server = TestServer::new()?;
    let pane = shell_as(&server, &["zsh", "-i"], "touch one1 one2")?;
    let job = pane.start("echo a")?;
    pane.wait_for_shell(LONG)?;
    pane.send_text("cat one\t")?;
    pane.wait_for_text("one2", LONG)?;
    assert!(!job.wait(LONG)?.truncated);

    server.session_options().set("history-limit", 0)?;
    let pane = shell_as(&server, &["sh", "-i"], "")?;
    for last in 2..7 {
        is_whole(&pane, &format!("seq {last}"), &numbers(1..last + 1))?;
    }
    Ok(())
}

#[test]
fn what_a_later_job_wrote_over_an_earlier_one_is_not_that_ones_output() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let token = pane.start("seq 10")?.token()?;
    pane.run(r"printf '\0337\033[9Alater\0338'")?;
    let ran = pane.server().resume(&token)?.wait(LONG)?;
    assert_eq!((ran.output.to_str(), ran.truncated), (Some(""), true));
    Ok(())
}

#[test]
fn a_terminal_that_a_killed_editor_left_raw_prints_lines_again() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane| {
        for mode in ["-opost", "-onlcr", "-icrnl"] {
            pane.wait_for_shell(LONG)?;
            pane.send_line(format!("stty {mode}"))?;
            is_whole(pane, "echo hi; echo ho", "hi\nho\n")?;
        }
        Ok(())
    })
}

#[test]
fn output_that_the_terminal_garbles_is_marked() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    assert!(pane.run("stty -opost; seq 3")?.truncated);
    assert!(pane.run(Run::new("seq 3").assume_shell())?.truncated);
    is_whole(&pane, "seq 3", "1\n2\n3\n")
}

#[test]
fn the_output_so_far_is_the_start_of_the_whole() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let job = pane.start("stty -echo; printf abc; read x; echo def; read x; stty echo")?;
    for so_far in ["abc", "abcdef\n"] {
        pane.wait_for_text(so_far.trim_end(), LONG)?;
        eventually!(job.output()? == so_far);
        pane.send_line("")?;
    }
    assert_eq!(job.wait(LONG)?.output, "abcdef\n");
    Ok(())
}

#[test]
fn a_tab_is_kept_from_the_release_that_keeps_it() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let tab = if is_since(&server, "3.6")? {
        "\t"
    } else {
        "       "
    };
    is_whole(&pane, r"printf 'a\tb'", &format!("a{tab}b"))
}

/// One thing that a job prints. `None` is a word that no other job prints, and a line feed.
fn piece() -> impl Strategy<Value = Option<String>> {
    let fixed = ["H", "J", "2J", "3J", "2K", "?1049h", "?1049l", "s", "u"];
    prop_oneof![
        6 => Just(None),
        2 => (1..12, "[AB]").prop_map(|(rows, way)| Some(format!("{rows}{way}"))),
        1 => (1..12).prop_map(|row| Some(format!("{row};1H"))),
        3 => prop::sample::select(fixed.to_vec()).prop_map(|it| Some(it.into())),
    ]
}

#[test]
fn any_mix_of_text_moves_clears_and_screens_gives_its_own_text_or_is_marked() -> Outcome {
    let server = TestServer::new()?;
    let jobs = prop::collection::vec(prop::collection::vec(piece(), 0..7), 4);
    seeded(25).run(&jobs, |jobs| {
        let made = server.new_session(NewSession::new().size(60, 10))?;
        for (job, pieces) in jobs.iter().enumerate() {
            let words = Vec::from_iter((0..pieces.len()).map(|n| format!("word{job}{n}")));
            let text = pieces.iter().zip(&words).map(|(piece, word)| match piece {
                Some(sequence) => format!(r"\033[{sequence}"),
                None => format!(r"{word}\033[K\n"),
            });
            let ran = made
                .pane
                .run(format!("printf '{}'", String::from_iter(text)))?;
            let (output, screen) = (ran.output.to_string(), made.pane.capture()?.to_string());
            let shown = format!("job {job}: {ran:?}\n{screen}");
            let is_own = |found: &str| words.iter().any(|word| word == found);
            prop_assert!(output.split_whitespace().all(is_own), "{shown}");
            let is_left_out = |word: &String| screen.contains(word) && !output.contains(word);
            prop_assert!(ran.truncated || !words.iter().any(is_left_out), "{shown}");
            if pieces.iter().all(Option::is_none) {
                prop_assert!(!ran.truncated && output.lines().eq(&words), "{shown}");
            }
        }
        Ok(made.session.kill()?)
    })?;
    Ok(())
}
