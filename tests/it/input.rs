//! What a pane's program really receives.

use std::{fs, thread};

use crate::fixture::*;

#[test]
fn text_arrives_exactly() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    let texts = [
        "-R",
        "up",
        "0x41",
        "a;",
        ";",
        r"\;",
        "#{pid} %H",
        "é日本🙂",
        "a\r\nb\n\t",
        "\x1b[A\x03",
        "",
    ];
    for text in texts {
        made.pane.send_text(text)?;
    }
    assert_eq!(recorder.received()?, texts.concat().as_bytes());
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn every_byte_arrives() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    // No argument of a command can hold a NUL, so bytes are tried both with one and without.
    let with_nul: Vec<u8> = (0..=255).collect();
    let without_nul: Vec<u8> = (1..=255).collect();
    made.pane.send_bytes(&with_nul)?;
    made.pane.send_bytes(&without_nul)?;
    assert_eq!(recorder.received()?, [with_nul, without_nul].concat());
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn a_line_ends_with_enter_and_a_paste_is_plain_by_default() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    made.pane.send_line("one")?;
    made.pane.send_line_with_pause("two", SHORT)?;
    made.pane.paste("un\nmarked")?;
    assert_eq!(recorder.received()?, b"one\rtwo\run\nmarked");
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn sixteen_mebibytes_arrive_and_more_than_the_limit_is_refused() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    fails!(made.pane.send_bytes(&vec![0; (64 << 20) + 1]), TooLarge);
    let bytes = (0..251).collect::<Vec<u8>>().repeat((16 << 20) / 251 + 1);
    // A remote bash 3.2 takes long over this much.
    let patient = reach(&server).timeout(LONG * 4).build()?;
    patient.pane(made.pane.id())?.send_bytes(&bytes)?;
    assert!(recorder.received()? == bytes);
    Ok(())
}

/// Sends a line of `length` bytes in each of the ways that there are.
fn send_line_in_every_way(pane: &Pane, length: usize) -> Outcome<[Result<()>; 7]> {
    let text = "x".repeat(length);
    let line = format!("{text}\n");
    pane.server().buffers().set("line", &line)?;
    Ok([
        pane.send_text(&line),
        pane.send_bytes(line.as_bytes()),
        pane.send_line(&text),
        pane.send_line_with_pause(&text, std::time::Duration::ZERO),
        pane.paste(&line),
        pane.paste_buffer("line"),
        pane.send_keys(text.chars().map(Key::Char).chain([Key::Enter])),
    ])
}

#[test]
fn a_line_that_the_terminal_would_cut_is_refused() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    pane.respawn(Respawn::new().shell("stty -echo; echo counting; head -n 7 | wc -c; exec cat"))?;
    pane.wait_for_text("counting", LONG)?;
    for sent in send_line_in_every_way(&pane, 4096)? {
        assert_contains(fails!(sent, TooLarge), "reads by lines");
    }
    // Each of these keys is several bytes.
    fails!(pane.send_keys([Key::Up; 1400]), TooLarge);
    fails!(pane.send_keys([Key::Char('日'); 1400]), TooLarge);
    for sent in send_line_in_every_way(&pane, 1000)? {
        sent?;
    }
    pane.wait_for_text("7007", LONG)?;
    Ok(())
}

#[test]
fn a_long_line_is_refused_if_the_terminal_cannot_be_examined() -> Outcome {
    skip_if_far!("it breaks this machine's probes");
    with_fake_probe("stty", "exit 1", |_| {
        let server = TestServer::new()?;
        let pane = server.new_session(NewSession::new().argv(["cat"]))?.pane;
        for sent in send_line_in_every_way(&pane, 6000)? {
            assert_contains(fails!(sent, TooLarge), "cannot be examined");
        }
        pane.send_text("short")?;
        assert_eq!(pane.wait_for_text("short", LONG)?.screen, "short\n");
        Ok(())
    })
}

#[test]
fn text_that_would_end_its_paste_is_refused() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let recorder = Recorder::after(&server, &pane, r"stty isig; printf '\033[?2004h'")?;
    for end in [
        "\x1b[201~",
        "\x1b[0201~",
        "\u{9b}201~",
        "\x03",
        "\x1a",
        "\x1c",
    ] {
        let text = format!("# log{end}\ntouch ran\n");
        server.buffers().set("log", &text)?;
        fails!(pane.paste(&text), InvalidInput);
        fails!(pane.paste_buffer("log"), InvalidInput);
    }
    // The last byte of `ě` is also the last byte of U+009B.
    pane.paste("\x1b[31mě201~[201~")?;
    pane.send_bytes(b"\x1b[201~")?;
    let expected = "\x1b[200~\x1b[31mě201~[201~\x1b[201~\x1b[201~";
    assert_eq!(recorder.received()?, expected.as_bytes());
    Ok(())
}

#[test]
fn a_paste_is_bracketed_when_the_program_asks() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::after(&server, &made.pane, r"printf '\033[?2004h'")?;
    // The recorder's terminal makes no signal of Ctrl-C.
    made.pane.paste("a\x03\nb")?;
    made.pane.send_text("typed")?;
    server.buffers().set("kept", "c\x01")?;
    made.pane.paste_buffer("kept")?;
    fails!(made.pane.paste_buffer("missing"), NotFound);
    assert_eq!(
        recorder.received()?,
        b"\x1b[200~a\x03\nb\x1b[201~typed\x1b[200~c\x01\x1b[201~"
    );
    assert_eq!(server.buffers().get("kept")?, "c\x01");
    Ok(())
}

#[test]
fn keys_arrive_as_their_bytes() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    let keys = [
        ("ENTER", "\r"),
        ("tab", "\t"),
        ("Shift+Tab", "\x1b[Z"),
        ("M-BTab", "\x1b\x1b[Z"),
        ("esc", "\x1b"),
        ("Backspace", "\x7f"),
        ("space", " "),
        ("up", "\x1b[A"),
        ("PgDn", "\x1b[6~"),
        ("delete", "\x1b[3~"),
        ("f5", "\x1b[15~"),
        ("Ctrl-C", "\x03"),
        ("^a", "\x01"),
        ("C-Space", "\0"),
        ("C-@", "\0"),
        ("C-[", "\x1b"),
        ("C-\\", "\x1c"),
        ("C-]", "\x1d"),
        ("C-^", "\x1e"),
        ("C-_", "\x1f"),
        ("C-?", "\x7f"),
        ("C-i", "\t"),
        ("C-m", "\r"),
        ("C-h", "\x08"),
        ("alt+x", "\x1bx"),
        ("M-Enter", "\x1b\r"),
        ("C-M-a", "\x1b\x01"),
        ("C-Left", "\x1b[1;5D"),
        ("S-Up", "\x1b[1;2A"),
        ("S-F1", "\x1b[1;2P"),
        ("S-a", "A"),
        (";", ";"),
        ("-", "-"),
        ("M--", "\x1b-"),
        ("M-;", "\x1b;"),
        ("^", "^"),
        ("é", "é"),
        ("M-é", "\x1bé"),
    ];
    // A bar after each key shows which bytes are whose.
    for (name, _) in keys {
        made.pane.send_keys([name.parse()?, Key::Char('|')])?;
    }
    let received = String::from_utf8(recorder.received()?)?;
    let mut parts = received.split_terminator('|');
    for (name, bytes) in keys {
        assert_eq!(parts.next(), Some(bytes), "{name}");
    }
    assert_eq!(parts.next(), None);
    Ok(())
}

#[test]
fn the_prefix_arrives_or_is_refused() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    made.pane.send_prefix()?;
    for prefix in ["C-Space", "`", "M-;", "C-/", r"C-\", "F12"] {
        made.session.options().set("prefix", prefix)?;
        made.pane.send_prefix()?;
    }
    for prefix in ["None", "C-1", "S-Enter"] {
        made.session.options().set("prefix", prefix)?;
        fails!(made.pane.send_prefix(), InvalidInput);
    }
    assert_eq!(recorder.received()?, b"\x02\0`\x1b;\x1f\x1c\x1b[24~");
    Ok(())
}

#[test]
fn tens_of_thousands_of_keys_arrive() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    let keys = [Key::Char('k'), Key::Up, Key::Char(';')];
    made.pane.send_keys(keys.repeat(7000))?;
    assert!(recorder.received()? == "k\x1b[A;".repeat(7000).as_bytes());
    Ok(())
}

/// A recorder whose program has asked for xterm's extended keys in this `mode`.
fn extended_recorder(mode: u8) -> Outcome<(TestServer, Recorder)> {
    let (server, made) = session()?;
    server.options().set("extended-keys", "on")?;
    if is_since(&server, "3.5")? {
        server.options().set("extended-keys-format", "csi-u")?;
    }
    let ask = format!(r"printf '\033[>4;{mode}m'");
    let recorder = Recorder::after(&server, &made.pane, &ask)?;
    Ok((server, recorder))
}

#[test]
fn extended_keys_arrive_when_the_program_asks() -> Outcome {
    for mode in [1, 2] {
        let (_server, recorder) = extended_recorder(mode)?;
        let keys = [Key::Enter.shift(), Key::Ctrl('1'), Key::BackTab.ctrl()];
        recorder.pane.send_keys(keys)?;
        assert_eq!(recorder.received()?, b"\x1b[13;2u\x1b[49;5u\x1b[9;6u");
    }
    Ok(())
}

#[test]
fn an_extended_key_is_refused_if_the_program_has_not_asked() -> Outcome {
    let (server, recorder) = extended_recorder(0)?;
    skip_unless!(is_since(&server, "3.5")?, "tmux does not say what it asked");
    let sent = recorder.pane.send_keys([Key::Tab, Key::Enter.shift()]);
    assert_contains(fails!(sent, InvalidInput), "extended-keys");
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

/// Presses `base` with each set of modifiers, and returns the keys that were not refused.
fn press_with_every_modifier(pane: &Pane, base: &str) -> Outcome<Vec<Key>> {
    let mut pressed = Vec::new();
    for modifiers in ["", "C-", "M-", "S-", "C-M-", "S-C-", "M-S-", "C-M-S-"] {
        let key = format!("{modifiers}{base}").parse()?;
        match pane.send_keys([key, Key::Char('%')]) {
            Ok(()) => pressed.push(key),
            refused => assert_contains(fails!(refused, InvalidInput), "no bytes"),
        }
    }
    Ok(pressed)
}

#[test]
fn every_modifier_arrives_or_the_key_is_refused() -> Outcome {
    // One of each sort that tmux encodes in a way of its own.
    let bases = "Enter Tab Escape BSpace Space Up a 2 ; 🩷";
    for mode in [None, Some(1), Some(2)] {
        let (server, recorder) = extended_recorder(mode.unwrap_or(0))?;
        if mode.is_none() {
            server.options().set("extended-keys", "off")?;
        }
        let mut pressed = Vec::new();
        for base in bases.split(' ') {
            pressed.push(press_with_every_modifier(&recorder.pane, base)?);
        }
        let received = String::from_utf8(recorder.received()?)?;
        let mut parts = received.split_terminator('%');
        for keys in pressed {
            let mut earlier = Vec::new();
            for key in keys {
                let bytes = parts.next().unwrap();
                let what = format!("{key} gave {bytes:?} in mode {mode:?}");
                // A key that was dropped, typed as its name, or sent without a modifier.
                assert!(!bytes.is_empty() && !bytes.contains('-'), "{what}");
                assert!(!earlier.contains(&bytes), "{what}");
                earlier.push(bytes);
            }
        }
        assert_eq!(parts.next(), None);
    }
    Ok(())
}

#[test]
fn a_read_only_client_does_not_stop_keys_or_copying() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let recorder = Recorder::new(&server, &pane)?;
    // Some builds of 3.2a die of setting a client's clipboard.
    server.options().set("set-clipboard", "off")?;
    let outer = TestServer::new()?;
    let watch = format!("TERM=screen {} attach -r", tmux_line(&server));
    outer.new_session(NewSession::new().shell(watch))?;
    eventually!(!server.clients()?.is_empty());

    pane.send_keys([Key::Tab])?;
    pane.send_prefix()?;
    pane.copy_mode()?;
    pane.copy_action(CopyAction::SelectLine)?;
    pane.copy_action(CopyAction::CopySelectionAndLeave)?;
    let copied = server.buffers().list()?.pop().ok_or("nothing was copied")?;
    assert_eq!(server.buffers().get(copied.name)?.trim(), "recording");
    assert_eq!(recorder.received()?, b"\t\x02");
    Ok(())
}

#[test]
fn a_pane_that_shows_a_fault_in_the_config_says_so() -> Outcome {
    skip_if_far!("it needs paths of a given length");
    // With the longer name, tmux's message takes more than one row.
    for name in ["short".into(), "long".repeat(25)] {
        let dir = tempfile::tempdir_in("/tmp")?;
        let config = dir.path().join(name);
        fs::write(&config, "set -g nonesuch on\n")?;
        // A standing connection would take the fault before anybody has attached.
        let server = TestServer::with(builder().transport(Transport::Process).config(&config))?;
        let made = server.new_session("first")?;
        // From 3.4 tmux waits for somebody to show it to.
        let waits = is_since(&server, "3.4")?;
        let _terminal = waits.then(|| server.attach(&made.session)).transpose()?;
        eventually!(made.pane.info()?.mode.is_some());
        let pane = reach(&server).build()?.pane(made.pane.id())?;
        for sent in send_in_every_way(&pane) {
            let message = fails!(sent, PaneBusy);
            assert_contains(&message, "config file");
            assert_contains(&message, "invalid option: nonesuch");
        }
        pane.leave_mode()?;
        pane.send_text("x")?;
    }
    Ok(())
}

#[test]
fn no_key_is_sent_if_one_cannot_be() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    for unsendable in [
        Key::Ctrl('1'),
        Key::Ctrl('é'),
        Key::F(13),
        Key::Char('\n'),
        Key::Enter.ctrl(),
    ] {
        fails!(made.pane.send_keys([Key::Enter, unsendable]), InvalidInput);
    }
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

#[test]
fn synchronized_panes_do_not_share_our_input() -> Outcome {
    let (server, made) = session()?;
    let ours = Recorder::new(&server, &made.pane)?;
    let theirs = Recorder::new(&server, &made.pane.split(Direction::Down)?)?;
    let options = made.pane.options();
    made.window.options().set("synchronize-panes", true)?;
    // The pane inherits the option at first, and then has it itself. Sending leaves it either way.
    for local in [None, Some(true)] {
        if let Some(on) = local {
            options.set("synchronize-panes", on)?;
        }
        made.pane.send_line("text")?;
        made.pane.send_keys([Key::Tab])?;
        assert_eq!(options.get_local("synchronize-panes")?, local);
    }
    assert_eq!(ours.received()?, b"text\r\ttext\r\t");
    assert_eq!(theirs.received()?, b"");
    Ok(())
}

#[test]
fn concurrent_senders_do_not_interleave() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    // Half of the senders have lines that are too long for one message to tmux.
    let line = |letter: u8| {
        let is_short = letter.is_multiple_of(2);
        let mut line = vec![letter; if is_short { 100 } else { 20_000 }];
        line.push(b'\n');
        line
    };
    thread::scope(|scope| {
        for letter in b'a'..=b'f' {
            let pane = &made.pane;
            scope.spawn(move || (0..10).for_each(|_| pane.send_bytes(&line(letter)).unwrap()));
        }
    });
    let received = recorder.received()?;
    let lines: Vec<_> = received.split_inclusive(|byte| *byte == b'\n').collect();
    assert_eq!(lines.len(), 60);
    assert!(lines.iter().all(|got| *got == line(got[0])));
    Ok(())
}

fn send_in_every_way(pane: &Pane) -> [Result<()>; 5] {
    [
        pane.send_text("x"),
        pane.send_text(""),
        pane.paste("x\n".repeat(9000)),
        pane.send_keys([Key::Enter]),
        pane.send_prefix(),
    ]
}

#[test]
fn a_pane_in_a_mode_refuses_input() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    made.pane.copy_mode()?;
    for sent in send_in_every_way(&made.pane) {
        assert_contains(fails!(sent, PaneBusy), "`leave_mode`");
    }
    made.pane.leave_mode()?;
    assert_eq!(recorder.received()?, b"");
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn a_pane_whose_input_is_off_refuses_input() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    made.pane.set_input(false)?;
    for sent in send_in_every_way(&made.pane) {
        assert_contains(fails!(sent, PaneBusy), "`set_input(true)`");
    }
    made.pane.set_input(true)?;
    assert_eq!(recorder.received()?, b"");
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn a_dead_pane_refuses_input_pipes_and_watches() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    pane.respawn(Respawn::new().shell("true").keep_on_exit())?;
    pane.wait_for_exit(LONG)?;
    for sent in send_in_every_way(&pane) {
        fails!(sent, PaneDead);
    }
    assert!(server.buffers().list()?.is_empty());
    server.buffers().set("b", "x")?;
    fails!(pane.paste_buffer("b"), PaneDead);
    fails!(pane.pipe_to_command("cat"), PaneDead);
    fails!(pane.watch(), PaneDead);
    fails!(pane.run("true"), PaneDead);
    Ok(())
}

#[test]
fn a_pane_that_dies_while_the_buffer_fills_does_not_kill_the_daemon() -> Outcome {
    let (server, made) = session()?;
    made.pane.options().set("remain-on-exit", true)?;
    // Text goes into a buffer and is then pasted. This hook kills the pane's program in between.
    let pid = made.pane.info()?.pid.unwrap();
    let dead = format!("{} display -p -t %0 '##{{pane_dead}}'", tmux_line(&server));
    let kill = format!("kill -9 {pid}; until [ $({dead}) = 1 ]; do sleep 0.01; done");
    let hook = command(["run-shell", &kill]);
    server.hooks().set("after-set-buffer", hook)?;
    fails!(made.pane.send_text("x"), PaneDead);
    assert!(server.is_alive()?);
    Ok(())
}

#[test]
fn text_and_keys_arrive_in_order_or_not_at_all() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let recorder = Recorder::new(&server, &pane)?;
    let refused = Input::new().text("lost").key(Key::Escape).key(Key::F(13));
    fails!(pane.send(refused), InvalidInput);

    let text = b"Enter; #{pid} \xc3\xa9\xff\0\n";
    let input = Input::new().key(Key::Up).text(os(text)).key(Key::Escape);
    pane.send(input.text("-R").key(Key::Enter))?;
    assert_eq!(
        recorder.received()?,
        [&b"\x1b[A"[..], text, b"\x1b-R\r"].concat()
    );
    Ok(())
}

#[test]
fn an_escape_is_read_apart_from_the_next_key() -> Outcome {
    skip_if_far!("a remote machine does not tell whether input has been read");
    let server = TestServer::new()?;
    // Each `dd` reads once, and so shows which bytes came together.
    let reader = r"stty raw -echo; printf ready
        while :; do printf '<%s>' $(dd bs=64 count=1 2>/dev/null | od -An -tx1 | tr -d ' '); done";
    let pane = server.new_session(NewSession::new().shell(reader))?.pane;
    pane.wait_for_text("ready", LONG)?;
    pane.send_keys([Key::Escape])?;
    pane.send_text("a")?;
    pane.wait_for_text("<1b><61>", LONG)?;
    pane.send_keys([Key::Escape, Key::Char('b')])?;
    pane.wait_for_text("<1b><62>", LONG)?;
    pane.send(Input::new().key(Key::Escape).text("O"))?;
    pane.wait_for_text("<1b><4f>", LONG)?;
    pane.send_keys([Key::Escape, Key::Char('['), Key::Char('A')])?;
    pane.wait_for_text("<1b5b41>", LONG)?;
    Ok(())
}

#[test]
fn input_that_arrives_in_part_says_so() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    let pane = &recorder.pane;
    let turn_off = command(["select-pane", "-d", "-t", &pane.id().to_string()]);
    pane.session()?
        .hooks()
        .set("after-send-keys", turn_off.clone())?;
    let said = fails!(pane.send_keys([Key::Escape, Key::Char('a')]), Io);
    assert_contains(&said, "only some of it has arrived");
    assert_contains(&said, "input is off");

    pane.set_input(true)?;
    pane.session()?
        .hooks()
        .set("after-paste-buffer", turn_off)?;
    assert_contains(
        fails!(pane.send_line_with_pause("b", SHORT), Io),
        "only some",
    );
    pane.set_input(true)?;
    assert_eq!(recorder.received()?, b"\x1bb");
    Ok(())
}
