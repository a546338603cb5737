//! The example plugin, installed as tpm would and used by key presses.

use std::os::unix::fs::symlink;

use super::*;

/// Lays the plugin out as its own crate would be once it is built, and loads it.
fn load(server: &TestServer) -> Outcome<RunOutput> {
    let plugin = server.dir().join("my plugins/switcher");
    if !plugin.exists() {
        fs::create_dir_all(plugin.join("target/release"))?;
        symlink(example("switcher"), plugin.join("target/release/switcher"))?;
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/switcher/switcher.tmux");
        symlink(source, plugin.join("switcher.tmux"))?;
    }
    let path = format!(
        "{}:{}",
        tmux().parent().unwrap().display(),
        env::var("PATH")?
    );
    server.environment().set("PATH", path)?;
    Ok(server.run_shell(quote(plugin.join("switcher.tmux")))?)
}

fn open(person: &TestClient, key: Key) -> Outcome {
    Ok(person.terminal().send_keys([Key::Ctrl('b'), key])?)
}

#[test]
fn it_switches_whoever_pressed_its_key() -> Outcome {
    let (server, made, first) = attached()?;
    let second = server.attach(&made.session)?;
    let notes = server.new_session("my notes")?.session;
    let web = server.new_session("web")?.session;
    assert_eq!(load(&server)?.status, 0);
    let sessions = || {
        Result::<_>::Ok([
            first.client().info()?.session,
            second.client().info()?.session,
        ])
    };

    // Both have it open at once, and the one who opened it first answers first.
    open(&first, Key::Char('S'))?;
    first.until_shown("Switch to:")?;
    open(&second, Key::Char('S'))?;
    second.until_shown("1  my notes")?;
    first.reply("Switch to:", "2\r")?;
    assert_eq!(sessions()?, [web.clone(), made.session.clone()]);
    second.reply("Switch to:", "my notes\r")?;
    assert_eq!(sessions()?, [web.clone(), notes.clone()]);

    open(&first, Key::Char('S'))?;
    first.reply("Switch to:", "\r")?;
    assert_eq!(sessions()?, [web, notes]);
    Ok(())
}

#[test]
fn it_takes_its_key_from_an_option_and_says_what_is_wrong() -> Outcome {
    let (server, made, person) = attached()?;
    let options = server.session_options();
    options.set("display-time", 0)?;
    options.set("@switcher-key", "no key")?;
    let refused = load(&server)?;
    assert_eq!(refused.status, 1);
    assert_contains(refused.output, "@switcher-key");

    options.set("@switcher-key", "ctrl+s")?;
    for _ in 0..2 {
        assert_eq!(load(&server)?.status, 0);
    }
    open(&person, Key::Ctrl('s'))?;
    person.until_shown("switcher: there is no other session")?;
    // Keys would go to the popup until that has closed.
    person.client().close_popup()?;

    server.new_session("web")?;
    open(&person, Key::Ctrl('s'))?;
    person.reply("Switch to:", "0\r")?;
    person.until_shown(r#"no session is "0""#)?;
    assert_eq!(person.client().info()?.session, made.session);
    Ok(())
}
