//! Reading screens, whole and incrementally.

use crate::fixture::*;

/// A pane of 20 by 5 that prints whatever it is sent.
pub fn printer(server: &TestServer) -> Outcome<impl Fn(&str) -> Outcome<Pane> + use<>> {
    let pane = server
        .new_session(
            NewSession::new()
                .size(20, 5)
                .shell(r"stty -echo -icanon; printf '\033]2;0\033\\'; exec cat"),
        )?
        .pane;
    eventually!(pane.info()?.title == "0");
    let count = std::cell::Cell::new(0);
    // The title changes once tmux has taken in everything before it.
    Ok(move |text: &str| {
        count.set(count.get() + 1);
        pane.send_text(format!("{text}\x1b]2;{}\x1b\\", count.get()))?;
        eventually!(pane.info()?.title == count.get().to_string());
        Ok(pane.clone())
    })
}

pub fn numbers(range: std::ops::Range<u32>) -> String {
    range.map(|n| format!("{n}\n")).collect()
}

#[test]
fn captures_are_the_same_on_every_release() -> Outcome {
    let server = TestServer::new()?;
    let print = printer(&server)?;
    let pane = print(&format!(
        "{}{}\n\x1b[31mé日本\x1b[0m  \n",
        numbers(0..4),
        "x".repeat(25)
    ))?;
    let wrapped = format!("{}\nxxxxx\n", "x".repeat(20));
    assert_eq!(pane.capture()?, format!("3\n{wrapped}é日本\n"));
    assert_eq!(
        pane.capture_with(Capture::new().history().joined())?,
        format!("{}{}\né日本\n", numbers(0..4), "x".repeat(25))
    );
    assert_eq!(pane.capture_with(Capture::new().rows(-2..1))?, "1\n2\n3\n");
    assert_eq!(pane.capture_with(Capture::new().rows(1..=2))?, wrapped);
    assert_eq!(
        pane.capture_with(Capture::new().rows(i32::MIN..=i32::MAX))?,
        pane.capture_with(Capture::new().history())?
    );
    assert!(
        pane.capture_with(Capture::new().escapes())?
            .contains("\x1b[31mé日本")
    );
    fails!(pane.capture_with(Capture::new().rows(2..2)), InvalidInput);

    let covered = pane.capture()?;
    assert_eq!(pane.capture_with(Capture::new().alternate())?, "");
    print("\x1b[?1049h\x1b[Hfull screen")?;
    assert_eq!(
        (
            pane.capture()?,
            pane.capture_with(Capture::new().alternate())?
        ),
        ("full screen\n".into(), covered)
    );
    pane.clear_history()?;
    assert_eq!(pane.format("#{history_size}")?, "0");
    Ok(())
}

#[test]
fn a_cursor_returns_only_what_is_new() -> Outcome {
    let server = TestServer::new()?;
    let print = printer(&server)?;
    let mut cursor = print("old\npart")?.output_cursor()?;
    let long = format!("{}\n", "wrap ".repeat(12).trim_end());
    for text in [
        "",
        "ly",
        " done\n",
        "\n\n",
        "same\n",
        "same\n",
        &long,
        &numbers(0..700),
        "tail",
    ] {
        print(text)?;
        let new = cursor.read()?;
        assert_eq!((new.text, new.lost), (text.into(), false));
    }
    print("\x1b[Gredrawn\n")?;
    assert_eq!(cursor.read()?.text, "redrawn\n");
    Ok(())
}

#[test]
fn a_cursor_keeps_its_place_in_a_full_history_or_says_that_it_has_not() -> Outcome {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 200)?;
    let print = printer(&server)?;
    let mut cursor = print("start\n")?.output_cursor()?;
    for from in (0..1000).step_by(37) {
        print(&numbers(from..from + 37))?;
        let new = cursor.read()?;
        assert_eq!(
            (new.text, new.lost),
            (numbers(from..from + 37).into(), false)
        );
    }
    for overwhelming in [
        numbers(2000..2500),
        "y\n".repeat(300),
        "y\n".repeat(20),
        "\x1b[H\x1b[2J\x1b[3Jclear\n".into(),
        "\x1b[?1049h".into(),
    ] {
        print(&overwhelming)?;
        assert!(cursor.read()?.lost, "{overwhelming:?}");
    }
    print("back\n")?;
    let drawn = cursor.read()?;
    assert!(drawn.lost && drawn.text.contains("back"));
    assert_eq!(
        cursor.read().map(|new| (new.text, new.lost))?,
        ("".into(), false)
    );
    Ok(())
}
