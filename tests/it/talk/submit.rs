//! `submit`.

use std::fs;

use super::*;

fn each_arrives_once_and_whole(made_with: MadeWith, messages: &[&str]) -> Outcome {
    skip_unless_installed!(made_with.file());
    let server = patient()?;
    let input = InputBox::start(&server, server.dir(), made_with)?;
    for message in messages {
        input.pane.submit(message)?;
    }
    eventually!(input.messages()?.len() >= messages.len());
    assert_eq!(input.messages()?, messages);
    Ok(())
}

const MESSAGES: [&str; 6] = [
    "hello",
    "y",
    "-n Zoë; #{pid} 日本語 ",
    "first\n  second\n\nthird",
    "",
    "last",
];

#[test]
fn an_ink_box_gets_each_message() -> Outcome {
    let long = "a few words, ".repeat(500);
    each_arrives_once_and_whole(MadeWith::Ink, &[&[&*long], &MESSAGES[..]].concat())
}

#[test]
fn an_ink_box_with_a_stalled_loop_gets_each_message() -> Outcome {
    each_arrives_once_and_whole(MadeWith::StalledInk, &MESSAGES)
}

#[test]
fn a_prompt_toolkit_box_gets_each_message() -> Outcome {
    let long = "a line of a few words\n".repeat(300);
    each_arrives_once_and_whole(
        MadeWith::PromptToolkit,
        &[&[&*long], &MESSAGES[..]].concat(),
    )
}

/// Asks for marked pastes, reads slowly, and writes each `read` to `$1` with a NUL after it.
const SLOW_READER: &str = r#"system "stty raw -echo"; $| = 1; print "\e[?2004hready";
open OUT, ">", shift; select OUT; $| = 1;
while (sysread STDIN, $bytes, 65536) { print "$bytes\0"; select undef, undef, undef, 0.005 }"#;

#[test]
fn enter_comes_alone_after_all_of_a_long_message() -> Outcome {
    skip_unless_installed!("perl");
    let server = patient()?;
    let file = server.dir().join("reads");
    let script = format!("perl -e {} {}", quote(SLOW_READER), quote(&file));
    let pane = running(&server, &script)?;
    pane.submit("a line\r\n".repeat(20_000))?;

    eventually!(fs::read_to_string(&file)?.ends_with("\r\0"));
    let reads = fs::read_to_string(&file)?;
    assert!(reads.ends_with("\0\r\0"));
    let expected = format!("\x1b[200~{}\x1b[201~\r", "a line\n".repeat(20_000));
    assert!(reads.replace('\0', "") == expected);
    Ok(())
}

#[test]
fn a_program_that_reads_by_lines_gets_one_and_nothing_else() -> Outcome {
    let server = patient()?;
    let file = server.dir().join("lines");
    let pane = running(&server, &format!("echo ready; cat >{}", quote(&file)))?;

    assert_contains(fails!(pane.submit("one\ntwo"), InvalidInput), "by lines");
    assert_contains(fails!(pane.submit("one\x15"), InvalidInput), "control");
    fails!(pane.submit("x".repeat(5000)), TooLarge);
    pane.submit("é\t;\r\n")?;
    eventually!(!fs::read(&file)?.is_empty());
    assert_eq!(fs::read_to_string(&file)?, "é\t;\n");
    Ok(())
}

#[test]
fn a_line_editor_that_takes_no_marked_pastes_is_refused_several_lines() -> Outcome {
    let server = patient()?;
    skip_unless!(is_since(&server, "3.7")?, "this tmux does not tell");
    let pane = running(&server, "stty -icanon; echo ready; cat")?;
    assert_contains(fails!(pane.submit("one\ntwo"), InvalidInput), "editor");
    assert_eq!(pane.capture()?, "ready\n");
    Ok(())
}

#[test]
fn a_program_that_reads_late_is_waited_for() -> Outcome {
    let server = patient()?;
    let awake = server.dir().join("awake");
    let reads = format!(
        ": >{}; read line; echo \"got $line.\"; read more",
        quote(&awake)
    );
    let pane = running(&server, &format!("echo ready; sleep 0.3; {reads}"))?;
    pane.submit("it")?;
    assert!(awake.exists());
    pane.wait_for_text("got it.", LONG)?;
    Ok(())
}

#[test]
fn a_message_that_ends_the_program_has_arrived() -> Outcome {
    let server = patient()?;
    let file = server.dir().join("line");
    let script = format!("echo ready; read line; echo $line >{}", quote(&file));
    running(&server, &script)?.submit("quit")?;
    eventually!(fs::read(&file).is_ok_and(|line| line == b"quit\n"));
    Ok(())
}

#[test]
fn a_program_that_takes_keys_and_never_reads_gets_no_enter() -> Outcome {
    let server = patient()?;
    let pane = running(&server, "stty raw echo; printf 'ready '; exec sleep 100")?;
    let error = fails!(impatient(&pane)?.submit("text"), WaitTimedOut);
    assert_contains(error, "the text was sent, and Enter was not");
    pane.send_text("!")?;
    pane.wait_for_text("ready text!", LONG)?;
    Ok(())
}

#[test]
fn a_program_that_ends_with_its_message_unread_is_an_error() -> Outcome {
    skip_unless!(is_like_macos(), "elsewhere nothing is sent to it");
    let server = patient()?;
    let _other = server.new_session("other")?;
    let pane = running(&server, "echo ready; exec sleep 100")?;
    std::thread::scope(|scope| {
        let submit = scope.spawn(|| pane.submit("text"));
        pane.wait_for_text("text", LONG)?;
        pane.wait_for_quiet(Duration::from_secs(4), LONG)?;
        pane.kill()?;
        assert!(submit.join().unwrap().is_err_and(|error| error.is_gone()));
        Ok(())
    })
}

#[test]
fn no_line_is_left_for_whatever_runs_after_a_program_that_never_reads() -> Outcome {
    let server = patient()?;
    let pane = running(&server, "echo ready; exec sleep 100")?;
    let error = fails!(impatient(&pane)?.submit("text"), WaitTimedOut);
    if is_like_macos() {
        assert_contains(error, "the line was sent, with Enter");
    } else {
        assert_contains(error, "nothing was sent");
        assert_eq!(pane.capture()?, "ready\n");
    }
    Ok(())
}

#[test]
fn enter_does_not_answer_the_question_after_one_that_took_a_key() -> Outcome {
    skip_unless!(!is_like_macos(), "macOS does not tell who reads a line");
    skip_unless_installed!("perl");
    let server = patient()?;
    let script = r#"use POSIX; $modes = POSIX::Termios->new; $modes->getattr; $| = 1;
        system "stty -icanon"; print "ready\n"; sysread STDIN, $key, 1; $modes->setattr(0, TCSANOW);
        $line = <STDIN>; print "[$line]"; sleep"#;
    let pane = running(&server, &format!("exec perl -e {}", quote(script)))?;
    assert_contains(fails!(pane.submit("y"), Io), "Enter was not");
    pane.submit("next")?;
    pane.wait_for_text("[next\n]", LONG)?;
    Ok(())
}

#[test]
fn a_pane_that_takes_no_input_is_refused_at_once() -> Outcome {
    let server = patient()?;
    let pane = running(&server, "echo ready; exec sleep 100")?;
    pane.set_input(false)?;
    assert_contains(fails!(pane.submit("text"), PaneBusy), "input is off");
    assert_contains(fails!(pane.send_secret("text"), PaneBusy), "input is off");
    Ok(())
}
