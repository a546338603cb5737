//! `send_secret`.

use std::{fs, process};

use tmuxkit::drive::Outcome as Ending;

use super::*;

const SECRET: &str = "hunter2 é;#'";

#[test]
fn ssh_keygen_gets_its_passphrase_twice() -> Outcome {
    skip_unless_installed!("ssh-keygen");
    let server = patient()?;
    let (pane, key) = (server.new_session("work")?.pane, server.dir().join("key"));
    let job = pane.start(format!("ssh-keygen -q -a 1 -t ed25519 -f {}", quote(&key)))?;
    for asked in ["empty for no passphrase):", "same passphrase again:"] {
        let Ending::Asks(question) = job.wait_or_question(LONG)? else {
            panic!("it did not ask");
        };
        assert!(
            question.secret && question.line.ends_with(asked),
            "{question:?}"
        );
        pane.send_secret(SECRET)?;
    }
    let ending = job.wait_or_question(LONG)?;
    assert!(matches!(ending, Ending::Ended(ran) if ran.status == 0));
    assert!(!pane.capture()?.contains("hunter2"));

    let mut open = process::Command::new("ssh-keygen");
    assert!(
        open.args(["-y", "-P", SECRET, "-f"])
            .arg(key)
            .output()?
            .status
            .success()
    );
    Ok(())
}

#[test]
fn a_secret_is_in_no_argument_message_or_buffer() -> Outcome {
    let server = patient()?;
    let (file, arguments) = (server.dir().join("line"), server.dir().join("arguments"));
    let script = format!("stty -echo; echo ready; cat >{}", quote(&file));
    let pane = running(&server, &script)?;
    let noting = format!(
        "echo \"$*\" >>{}; exec {} \"$@\"",
        quote(&arguments),
        quote(tmux())
    );
    let noting =
        reach(&server).binary(crate::fixture::script(&server.dir().join("tmux"), &noting)?);
    let noted = noting.transport(Transport::Process).timeout(LONG).build()?;

    pane.send_secret(SECRET)?;
    noted
        .pane(pane.id())?
        .send_secret(format!("{SECRET}\r\n"))?;
    eventually!(fs::read_to_string(&file)? == format!("{SECRET}\n{SECRET}\n"));
    let mut logs = vec![fs::read_to_string(arguments)?];
    // Earlier releases show their messages only to an attached client.
    if is_since(&server, "3.6")? {
        logs.push(server.cmd(command(["show-messages"]))?.to_string());
    }
    for text in logs {
        assert_contains(&text, "paste-b");
        assert!(!text.contains("hunter2"), "{text}");
    }
    assert_eq!(server.buffers().list()?.len(), 0);
    Ok(())
}

#[test]
fn a_secret_is_not_typed_where_it_would_show() -> Outcome {
    let server = patient()?;
    // The second is how a line editor has its terminal.
    for modes in ["echo", "-icanon -echo"] {
        let pane = running(&server, &format!("stty {modes}; echo ready; cat"))?;
        let error = fails!(impatient(&pane)?.send_secret(SECRET), PaneBusy);
        assert!(
            error.contains("not sent") && !error.contains("hunter2"),
            "{error}"
        );
        pane.send_line("mark")?;
        assert!(!pane.wait_for_text("mark", LONG)?.screen.contains("hunter2"));
    }
    Ok(())
}

#[test]
fn a_secret_is_not_left_for_whatever_runs_next() -> Outcome {
    skip_unless!(!is_like_macos(), "macOS does not tell who reads a line");
    let server = patient()?;
    let pane = running(&server, "stty -echo; echo ready; exec sleep 100")?;
    let error = fails!(impatient(&pane)?.send_secret(SECRET), PaneBusy);
    assert_contains(error, "not seen to be reading");
    Ok(())
}

#[test]
fn a_secret_that_would_not_arrive_whole_is_refused_and_not_quoted() -> Outcome {
    let server = patient()?;
    let file = server.dir().join("line");
    let pane = running(
        &server,
        &format!("stty -echo; echo ready; cat >{}", quote(&file)),
    )?;
    for rest in ["\nmore", "\x03", &"x".repeat(5000)] {
        let error = pane.send_secret(format!("hunter2{rest}")).unwrap_err();
        assert!(matches!(
            error,
            Error::InvalidInput { .. } | Error::TooLarge { .. }
        ));
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
    pane.send_secret("good")?;
    eventually!(!fs::read(&file)?.is_empty());
    assert_eq!(fs::read(&file)?, b"good\n");
    Ok(())
}
