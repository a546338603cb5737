//! The bytes that a program gets for the mouse and for focus.

use crate::fixture::*;

/// A recorder of 300 columns whose program has turned on `modes`.
fn asking_for(modes: &[u32]) -> Outcome<(TestServer, Recorder)> {
    let server = TestServer::new()?;
    let pane = server.new_session(NewSession::new().size(300, 10))?.pane;
    let setup: String = modes.iter().map(|mode| format!(r"\033[?{mode}h")).collect();
    let recorder = Recorder::after(&server, &pane, &format!("printf '{setup}'"))?;
    Ok((server, recorder))
}

const HERE: Point = Point::new(1, 4);
const FAR: Point = Point::new(2, 250);

#[test]
fn each_action_arrives_with_its_button_and_modifiers() -> Outcome {
    let (_server, recorder) = asking_for(&[1003, 1006])?;
    let mut expected = String::new();
    for (mouse, reports) in [
        (Mouse::click(HERE), "0;5;2M 0;5;2m"),
        (Mouse::press(HERE).button(Button::Right).ctrl(), "18;5;2M"),
        (Mouse::release(HERE).button(Button::Middle).alt(), "9;5;2m"),
        (Mouse::drag(HERE, FAR).shift(), "4;5;2M 36;251;3M 4;251;3m"),
        (Mouse::move_to(HERE), "35;5;2M"),
        (Mouse::wheel_up(HERE), "64;5;2M"),
        (Mouse::wheel_down(HERE).ctrl(), "81;5;2M"),
    ] {
        recorder.pane.send_mouse(mouse)?;
        expected.extend(reports.split(' ').map(|report| format!("\x1b[<{report}")));
    }
    assert_eq!(String::from_utf8(recorder.received()?)?, expected);
    Ok(())
}

#[test]
fn the_older_encodings_are_used_as_far_as_they_reach() -> Outcome {
    let (_server, recorder) = asking_for(&[1000])?;
    recorder
        .pane
        .send_mouse(Mouse::drag(HERE, Point::new(0, 222)))?;
    fails!(
        recorder
            .pane
            .send_mouse(Mouse::drag(HERE, Point::new(0, 223))),
        InvalidInput
    );
    assert_eq!(recorder.received()?, b"\x1b[M %\"\x1b[M#\xff!");

    let (_server, recorder) = asking_for(&[1002, 1005])?;
    recorder.pane.send_mouse(Mouse::drag(HERE, FAR))?;
    assert_eq!(
        String::from_utf8(recorder.received()?)?,
        "\x1b[M %\"\x1b[M@ě#\x1b[M#ě#"
    );
    Ok(())
}

#[test]
fn a_program_gets_nothing_that_it_has_not_asked_for() -> Outcome {
    let (_server, recorder) = asking_for(&[1006])?;
    assert_contains(
        fails!(recorder.pane.click(HERE), PaneBusy),
        "not asked for the mouse",
    );
    assert_eq!(recorder.received()?, b"");

    let (server, recorder) = asking_for(&[1002, 1006])?;
    let pane = &recorder.pane;
    fails!(pane.send_mouse(Mouse::move_to(HERE)), PaneBusy);
    for outside in [
        Point::new(10, 0),
        Point::new(0, 300),
        Point::new(u32::MAX, u32::MAX),
    ] {
        assert_contains(fails!(pane.click(outside), InvalidInput), "300x10");
    }
    pane.copy_mode()?;
    fails!(pane.click(HERE), PaneBusy);
    pane.leave_mode()?;
    assert_eq!(recorder.received()?, b"");
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn a_shell_gets_no_click_when_an_earlier_program_has_left_the_mouse_on() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    pane.run(r"printf '\033[?1000h\033[?1006h'")?;
    assert_contains(fails!(pane.click(HERE), PaneBusy), "at its prompt");

    let job = pane.start("echo asking; read x")?;
    eventually!(job.output()? == "asking\n");
    pane.click(HERE)?;
    pane.wait_for_text("0;5;2m", LONG)?;
    Ok(())
}

#[test]
fn focus_comes_and_goes() -> Outcome {
    let (_server, recorder) = asking_for(&[1004])?;
    recorder.pane.send_focus(true)?;
    recorder.pane.send_focus(false)?;
    assert_eq!(recorder.received()?, b"\x1b[I\x1b[O");
    Ok(())
}
