//! Commands as values: programs, popups and nested commands, bound, hooked and written to files.

use proptest::prelude::*;

use super::*;

/// Writes its arguments to the file `$0`, each with a NUL after it.
const RECORD: &str = r#"for arg; do printf '%s\000' "$arg"; done >"$0.part"; mv "$0.part" "$0""#;

fn recording(file: &Path, args: &[Vec<u8>]) -> Vec<OsString> {
    let start = ["sh".into(), "-c".into(), RECORD.into(), file.into()];
    let args = args.iter().map(|arg| os(arg).into());
    start.into_iter().chain(args).collect()
}

/// A command that holds another.
#[derive(Debug, Clone, Copy)]
enum Layer {
    IfFormat,
    IfShell,
    Run,
    Confirm,
    Prompt,
    Menu,
}

impl Layer {
    const ALL: [Self; 6] = [
        Self::IfFormat,
        Self::IfShell,
        Self::Run,
        Self::Confirm,
        Self::Prompt,
        Self::Menu,
    ];

    /// The command, which shows `label` if it asks anything.
    fn around(self, inner: Command, label: &str) -> Command {
        let outer = match self {
            Self::IfFormat => command(["if-shell", "-F", "1"]),
            Self::IfShell => command(["if-shell", "true"]),
            Self::Run => command(["run-shell", "-C"]),
            Self::Confirm => command(["confirm-before", "-p", label]),
            Self::Prompt => command(["command-prompt", "-p", label]),
            Self::Menu => command(["display-menu", label, "a"]),
        };
        outer.nested(inner)
    }

    fn answer(self) -> Option<&'static str> {
        match self {
            Self::IfFormat | Self::IfShell | Self::Run => None,
            Self::Confirm => Some("y"),
            Self::Prompt => Some("answer\r"),
            Self::Menu => Some("a"),
        }
    }
}

#[derive(Debug, Clone, Copy)]
enum Way {
    Bound,
    Hooked,
    InAFile,
}

/// Has the key F5 lead to `command`.
fn install(server: &TestServer, way: Way, command: Command) -> Outcome {
    let root = server.bindings("root");
    match way {
        Way::Bound => root.bind(Key::F(5), command)?,
        Way::Hooked => {
            server.hooks().set("after-select-layout", command)?;
            root.bind(Key::F(5), Command::new("select-layout").arg("tiled"))?;
        }
        Way::InAFile => {
            let file = server.dir().join("keys.conf");
            let bind = Command::new("bind-key").args(["-n", "F5"]).nested(command);
            fs::write(&file, bind.to_script())?;
            server.source_file(file)?;
        }
    }
    Ok(())
}

#[test]
fn each_argument_arrives_byte_for_byte_at_any_depth() -> Outcome {
    let (server, _, person) = attached()?;
    let file = server.dir().join("arguments");
    let arrives = |args: &[Vec<u8>], in_a_popup, layers: &[Layer], way| -> Outcome<Vec<u8>> {
        let argv = recording(&file, args);
        let mut command = match in_a_popup {
            true => Command::popup(Popup::new().argv(argv))?,
            false => Command::program(argv)?,
        };
        let label = |depth| format!("depth{depth}");
        for (depth, layer) in layers.iter().enumerate() {
            command = layer.around(command, &label(depth));
        }
        install(&server, way, command)?;
        person.client().close_popup()?;
        person.press(Key::F(5))?;
        for (depth, layer) in layers.iter().enumerate().rev() {
            if let Some(keys) = layer.answer() {
                person.reply(&label(depth), keys)?;
            }
        }
        take(&file)
    };
    // A case that fails can leave a dialog open, so none is tried after it.
    let cases = (
        prop::collection::vec(awkward(), 0..4),
        any::<bool>(),
        prop::collection::vec(prop::sample::select(&Layer::ALL[..]), 0..4),
        prop::sample::select(&[Way::Bound, Way::Hooked, Way::InAFile][..]),
    );
    Ok(
        seeded(60).run(&cases.no_shrink(), |(mut args, in_a_popup, layers, way)| {
            args.push((1..=u8::MAX).chain(*b"%%%1#[a]##[").collect());
            let got = arrives(&args, in_a_popup, &layers, way).unwrap();
            let expected = args.iter().flat_map(|arg| [arg, &b"\0"[..]].concat());
            prop_assert_eq!(Text::from(got), Text::from(Vec::from_iter(expected)));
            Ok(())
        })?,
    )
}

#[test]
fn a_line_of_a_file_gives_its_arguments_back() -> Outcome {
    let server = TestServer::new()?;
    let file = server.dir().join("line.conf");
    Ok(seeded(100).run(&awkward(), |text| {
        let text = Text::from([b"<", &text[..]].concat());
        let copy = command(["set-buffer", "-b", "note", "--"]).arg(&text);
        fs::write(&file, copy.to_script())?;
        server.source_file(&file)?;
        prop_assert_eq!(server.buffers().get("note")?, text);
        Ok(())
    })?)
}

#[test]
fn private_text_is_nested_whole_and_stays_out_of_messages() -> Outcome {
    let (_server, made, person) = attached()?;
    let typing = command(["send-keys", "-l", "hunter2"]);
    let outer = command(["if-shell", "-F", "1"]).nested(typing);
    let popup = Command::popup(Popup::new().env("TOKEN", "hunter2"))?;
    assert!(!format!("{outer} {outer:?} {popup}").contains("hunter2"));
    press(&person, outer)?;
    made.pane.wait_for_text("hunter2", LONG)?;
    Ok(())
}

#[test]
fn what_could_not_run_is_refused() -> Outcome {
    let server = TestServer::new()?;
    let popup = |popup: Popup| Command::popup(popup);
    for argv in [&[][..], &["echo", "a\0b"]] {
        fails!(Command::program(argv), InvalidInput);
        fails!(popup(Popup::new().argv(argv).dir("/")), InvalidInput);
    }
    fails!(Command::program(["echo", &"a".repeat(100_000)]), TooLarge);
    fails!(popup(Popup::new().dir("here")), InvalidInput);
    fails!(popup(Popup::new().title("a\0b")), InvalidInput);
    fails!(
        popup(Popup::new().size(Size::Cells(0), Size::Cells(5))),
        InvalidInput
    );

    let cut = command(["set-buffer", "a\0b"]);
    let outer = || command(["if-shell", "-F", "1"]);
    let deep = outer().nested(outer().nested(cut.clone()));
    assert_contains(fails!(server.cmd(deep.clone()), InvalidInput), "NUL");
    let file = server.dir().join("cut.conf");
    for command in [cut, deep] {
        fs::write(&file, command.to_script())?;
        fails!(server.source_file(&file), Tmux);
    }
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn the_longest_arguments_still_arrive() -> Outcome {
    let (server, _, person) = attached()?;
    let (file, long) = (server.dir().join("long"), vec![b'a'; 99_000]);
    let argv = recording(&file, &[long]);
    for command in [
        Command::program(&argv)?,
        Command::popup(Popup::new().argv(&argv))?,
    ] {
        press(&person, command)?;
        assert_eq!(take(&file)?.len(), 99_001);
    }
    Ok(())
}

#[test]
fn a_program_holds_up_no_key_and_prints_in_the_pane_of_its_own() -> Outcome {
    let (server, made, person) = attached()?;
    let elsewhere = server.new_session("elsewhere")?;
    let other = server.attach(&elsewhere.session)?;
    let line = format!("{} wait-for go; echo printed", tmux_line(&server));
    press(&person, Command::program(["sh", "-c", &line])?)?;
    be_last(&person)?;
    be_last(&other)?;
    server.cmd(command(["wait-for", "-S", "go"]))?;
    person.until_shown("printed")?;
    assert!(made.pane.info()?.mode.is_some());
    assert_eq!(elsewhere.pane.info()?.mode, None);
    Ok(())
}

#[test]
fn a_hooks_popup_opens_on_the_hooks_client_and_holds_up_no_other() -> Outcome {
    let (server, made, person) = attached()?;
    skip_unless!(
        is_since(&server, "3.3")?,
        "3.2a does not name a hook's client"
    );
    let other = server.attach(&made.session)?;
    be_last(&other)?;
    let popup = Command::popup(Popup::new().shell("echo resized; read line"))?;
    server.hooks().set("client-resized", popup)?;
    person.terminal().window()?.resize(80, 30)?;
    assert_eq!(person.terminal().info()?.height, 30);
    eventually!(person.client().info()?.height == Some(30));
    person.until_shown("resized")?;
    be_last(&other)?;
    assert!(!other.terminal().capture()?.contains("resized"));
    Ok(())
}

#[test]
fn a_bound_popup_has_its_place_its_directory_and_its_details() -> Outcome {
    let (server, _, person) = attached()?;
    let dir = server.dir().join("it's #{a} dir");
    fs::create_dir(&dir)?;
    let placed = Popup::new()
        .size(Size::Cells(40), Size::Cells(4))
        .at(4, 2)
        .dir(&dir)
        .shell(r#"echo "${PWD##*/}${MORE-}."; read line"#);
    press(&person, Command::popup(placed.clone())?)?;
    person.until_shown("it's #{a} dir.")?;
    let row = person.terminal().capture_with(Capture::new().rows(3..4))?;
    assert_eq!(row.to_string().chars().position(|it| it == 'i'), Some(5));

    let detailed = placed
        .title("C# 100%")
        .border(Border::Simple)
        .env("MORE", "'$x");
    let detailed = Command::popup(detailed)?;
    if is_since(&server, "3.3")? {
        press(&person, detailed)?;
        person.until_shown("dir'$x.")?;
        person.until_shown("-C# 100%-")
    } else {
        let outer = command(["if-shell", "-F", "1"]).nested(detailed.clone());
        fails!(server.bindings("root").bind(Key::F(5), outer), Unsupported);
        fails!(server.cmd(detailed.clone()), Unsupported);
        fails!(server.if_shell("true", detailed.clone(), None), Unsupported);
        fails!(server.hooks().set("alert-bell", detailed), Unsupported);
        Ok(())
    }
}

#[test]
fn a_popup_with_nobody_to_see_it_fails_or_in_a_hook_does_nothing() -> Outcome {
    let (server, made) = session()?;
    let popup = Command::popup(Popup::new().argv(["true"]))?;
    assert_contains(fails!(server.cmd(popup.clone()), NotFound), "client");

    // In a file, nothing has checked it against the release.
    let titled = Command::popup(Popup::new().title("Notes").argv(["true"]))?;
    let hook = command(["set-hook", "-g", "session-renamed"]).nested(titled);
    let file = server.dir().join("hook.conf");
    fs::write(&file, hook.to_script())?;
    server.source_file(file)?;
    let signal = command(["wait-for", "-S", "renamed"]);
    server.hooks().append("session-renamed", signal)?;
    made.session.rename("new")?;
    server.channel("renamed").wait(LONG)?;

    server.hooks().set("client-detached", popup)?;
    let person = server.attach(&made.session)?;
    drop(server.attach(&made.session)?);
    person.terminal().send_line("echo typed$((1))")?;
    person.until_shown("typed1")?;
    assert_eq!(made.pane.info()?.mode, None);
    Ok(())
}

#[test]
fn a_status_program_gets_its_arguments_and_its_client() -> Outcome {
    let (server, made, person) = attached()?;
    let file = server.dir().join("arguments");
    let args = [
        &b"it's (1) of :) #{pid} #[x] %H $HOME \\ \"\n"[..],
        b"",
        b"\xff-\xc3\xa9",
    ]
    .map(Vec::from);
    let told = ["sh", "-c", r#"echo "told ${TMUXKIT_CALLER##*:}.""#];
    let options = made.session.options();
    options.set(
        "status-left",
        settings::status_program(recording(&file, &args))?,
    )?;
    options.set("status-right", settings::status_program(told)?)?;

    let client = person.client().pid();
    person
        .terminal()
        .wait_for_text(format!("told {client}."), LONG)?;
    let expected = args.map(|arg| [&arg[..], b"\0"].concat()).concat();
    eventually!(std::fs::read(&file).is_ok_and(|recorded| recorded == expected));
    fails!(settings::status_program([""; 0]), InvalidInput);
    fails!(settings::status_program(["%".repeat(1000)]), TooLarge);
    Ok(())
}
