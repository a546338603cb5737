//! Nothing runs but the command, whatever has been left in the shell's edit buffer.

use super::{SHELLS, at_once, shell, shell_as};
use crate::fixture::*;

/// Asserts that a command runs alone.
#[track_caller]
fn runs_alone(pane: &Pane, left: &str) -> Outcome {
    let ran = pane.run("echo mine; ls")?;
    let screen = pane.capture()?;
    assert_eq!(ran.output, "mine\n", "after {left:?}:\n{screen}");
    // Text after the cursor would run after the command.
    pane.wait_for_shell(LONG)?;
    let made = pane.info()?.path.ok_or("no path")?.join("A");
    assert!(!made.exists(), "after {left:?}:\n{screen}");
    Ok(())
}

/// How many times the terminal has echoed Ctrl-C.
fn interruptions(pane: &Pane) -> Outcome<usize> {
    let shown = pane.capture_with(Capture::new().history())?;
    Ok(shown.to_string().matches("^C").count())
}

#[test]
fn a_paste_that_was_never_entered_does_not_run() -> Outcome {
    skip_without_shells!();
    skip_unless!(!is_like_macos(), "its bash runs a paste at once");
    let server = TestServer::new()?;
    let setups = [
        ("bash", "PS1='$ '"),
        ("bash", r"PS1='\n$ '"),
        ("zsh", "PS1='$ '"),
        ("zsh", "PS1=$'dir\\n$ '; RPS1=right"),
        ("fish", "function fish_prompt; echo '$ '; end"),
    ];
    at_once(&setups, |(name, startup)| {
        let pane = shell(&server, name, startup)?;
        let taller_than_the_pane = format!("touch A{}$ ", "\n:".repeat(20) + "\n");
        for (text, keys) in [
            ("touch A\n", ""),
            ("touch A\n$ ", ""),
            ("touch A\n# ", ""),
            ("\ntouch A", "\x1b[A"),
            ("     ; touch A", "\x01"),
            (&taller_than_the_pane, ""),
        ] {
            pane.wait_for_shell(LONG)?;
            pane.paste(text)?;
            pane.send_text(keys)?;
            runs_alone(&pane, text)?;
        }
        Ok(())
    })
}

#[test]
fn text_that_ends_at_the_margin_or_wraps_does_not_run() -> Outcome {
    skip_without_every_shell!();
    let server = TestServer::new()?;
    // Without `/proc` only the cursor's row shows that dash is at its prompt, so it is refused.
    let shells = &SHELLS[usize::from(!uses_procfs())..];
    at_once(shells, |argv| {
        let pane = shell_as(&server, argv, "")?;
        for beyond in ["", "$ ", "x"] {
            pane.wait_for_shell(LONG)?;
            let column: usize = pane.format("#{cursor_x}")?.to_string().parse()?;
            let text = format!("{:<1$};{beyond}", "touch A", 79 - column);
            pane.send_text(&text)?;
            runs_alone(&pane, &text)?;
        }
        Ok(())
    })
}

#[test]
fn a_command_that_waits_for_its_next_line_does_not_run() -> Outcome {
    skip_without_every_shell!();
    let server = TestServer::new()?;
    at_once(&SHELLS, |argv| {
        let startup = match argv[0] {
            "fish" => "",
            _ => "PS1='$ ' PS2='$ '",
        };
        let pane = shell_as(&server, argv, startup)?;
        for text in ["touch A &&", "touch A; true \\"] {
            pane.wait_for_shell(LONG)?;
            pane.send_line(text)?;
            runs_alone(&pane, text)?;
        }
        Ok(())
    })
}

#[test]
fn text_that_the_terminal_does_not_echo_does_not_run() -> Outcome {
    skip_unless_installed!("dash");
    let server = TestServer::new()?;
    let pane = shell(&server, "dash", "")?;
    pane.run("stty -echo")?;
    pane.wait_for_shell(LONG)?;
    pane.send_text("touch A;")?;
    runs_alone(&pane, "hidden text")
}

#[test]
fn text_that_ctrl_c_leaves_is_refused() -> Outcome {
    skip_unless_installed!("bash");
    let server = TestServer::new()?;
    let pane = shell(&server, "bash", "trap '' INT")?;
    pane.wait_for_shell(LONG)?;
    pane.send_line("true")?;
    runs_alone(&pane, "a command that was entered")?;
    pane.wait_for_shell(LONG)?;
    pane.send_text("touch A;")?;
    assert_contains(fails!(pane.run("true"), PaneBusy), "Ctrl-C left it");
    assert!(!pane.info()?.path.ok_or("no path")?.join("A").exists());
    Ok(())
}

#[test]
fn a_prompt_in_any_script_needs_no_ctrl_c() -> Outcome {
    skip_unless_installed!("bash");
    let server = TestServer::new()?;
    let words = [
        "cafe\u{301}",
        "ที่นี่",
        "हिन्दी",
        "日本語",
        "👩\u{200d}💻",
        "❤\u{fe0f}",
    ];
    at_once(&words, |word| {
        let pane = shell(&server, "bash", &format!("PS1='{word}:$ '"))?;
        for run in [Run::new("echo hi"), Run::new("echo hi").assume_shell()] {
            assert_eq!(pane.run(run.clone())?.output, "hi\n");
            assert_eq!(pane.run(run)?.output, "hi\n");
        }
        assert_eq!(interruptions(&pane)?, 0);
        pane.send_text("touch A;")?;
        runs_alone(&pane, "text")
    })
}

#[test]
fn an_odd_prompt_needs_ctrl_c_only_until_it_is_known() -> Outcome {
    skip_unless_installed!("dash");
    let server = TestServer::new()?;
    let pane = shell(&server, "dash", "PS1='$ dir '")?;
    for _ in 0..3 {
        runs_alone(&pane, "nothing")?;
    }
    assert_eq!(interruptions(&pane)?, 1, "{}", pane.capture()?);
    Ok(())
}

#[test]
fn an_empty_buffer_gets_no_ctrl_c_wherever_its_prompt_is() -> Outcome {
    skip_without_every_shell!();
    let server = TestServer::new()?;
    at_once(&SHELLS, |argv| {
        let startup = match argv[0] {
            "fish" => "function fish_prompt; echo 'in $ dir'; echo '❯ '; end",
            _ => "PS1='in $ dir\n❯ '; trap 'touch A; exit' INT",
        };
        let pane = shell_as(&server, argv, startup)?;
        for typed in ["", "", "true\r", "seq 30\r"] {
            pane.wait_for_shell(LONG)?;
            pane.send_text(typed)?;
            runs_alone(&pane, typed)?;
        }
        assert_eq!(interruptions(&pane)?, 0);
        assert!(pane.options().all()?.is_empty());
        Ok(())
    })
}

#[test]
fn text_that_was_typed_during_a_job_does_not_run() -> Outcome {
    skip_without_every_shell!();
    let server = TestServer::new()?;
    at_once(&SHELLS, |argv| {
        let pane = shell_as(&server, argv, "")?;
        let gate = pane.run("pwd")?.output.to_string().replace('\n', "/.gate");
        let job = pane.start("sh -c 'echo waiting; until [ -e .gate ]; do sleep 0.02; done'")?;
        eventually!(job.output()? == "waiting\n");
        pane.send_text("touch A; ")?;
        pane.wait_for_text("touch A;", LONG)?;
        std::fs::write(gate, "")?;
        job.wait(LONG)?;
        runs_alone(&pane, "text during a job")
    })
}

#[test]
fn text_that_ends_in_a_symbol_does_not_run() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    at_once(&["dash", "bash", "zsh"], |name| {
        let pane = shell(&server, name, "PS1='❯ '")?;
        runs_alone(&pane, "nothing")?;
        pane.wait_for_shell(LONG)?;
        pane.send_text("touch A; echo done ✓ ")?;
        runs_alone(&pane, "a symbol")
    })
}

#[test]
fn asking_for_a_status_enters_no_paste() -> Outcome {
    skip_unless_installed!("bash");
    skip_unless!(!is_like_macos(), "its bash runs a paste at once");
    let server = TestServer::new()?;
    let pane = shell(&server, "bash", "")?;
    let job = pane.start("PS1='new$ ' exec bash --norc")?;
    pane.wait_for_shell(LONG)?;
    pane.paste("touch A\necho 100% ")?;
    pane.wait_for_text("100%", LONG)?;
    fails!(job.wait(LONG), NotFound);
    runs_alone(&pane, "a paste")
}

#[test]
fn ctrl_c_is_not_typed_as_text() -> Outcome {
    skip_unless_installed!("dash");
    let server = TestServer::new()?;
    let pane = shell(&server, "dash", "stty intr ^X")?;
    runs_alone(&pane, "nothing")?;
    pane.wait_for_shell(LONG)?;
    pane.send_text("touch A;")?;
    assert_contains(fails!(pane.run("true"), PaneBusy), "another key");
    Ok(())
}
