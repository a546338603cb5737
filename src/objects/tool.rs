//! Commands that start a tool, and tell it who did.
//!
//! tmux tells a job nothing of the client or the pane. But `run-shell` expands formats, so the tool
//! is started through a shell that is given their values, and that puts them in `TMUXKIT_CALLER`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::shell_word::shell_word;
use crate::base::text::Text;
use crate::command::format::{Format, plain, variable};
use crate::command::{Command, escape, unique};
use crate::objects::client::Popup;
use crate::objects::program::{Launch, telling};

/// Linux starts no program with an argument of over 128 KiB, and a job's line is one argument.
const LINE_LIMIT: usize = 100_000;

/// Matches no hook at all, and each hook that is about a session, a window or a pane. For any
/// other, such as `after-set-buffer`, `after-kill-pane` or `client-detached`, the current pane is a
/// guess.
const PLACED_HOOKS: &str = "^($|@|alert|client-([^d]|d[^e])|pane|session|window\
                            |after-(capture|copy|new|paste|pipe|rename|resize|select|send|split))";

impl Command {
    /// Returns a command that runs a program in the background, to bind to a key or to set as a
    /// hook. In that program [`Server::caller`](crate::Server::caller) knows the pane, the session
    /// and the client.
    ///
    /// The program gets its arguments byte for byte. It has the server's environment, so it is best
    /// named by an absolute path. As for any `run-shell`, tmux shows in the pane what it prints to
    /// stdout and a status other than 0, and drops its stderr.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// use tmuxkit::{Command, Key};
    ///
    /// let greet = Command::program(["echo", "it's #1; $HOME"])?;
    /// server.bindings("root").bind(Key::F(5), greet)?;
    /// terminal.send_keys([Key::F(5)])?;
    /// terminal.wait_for_text("it's #1; $HOME", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) for an empty `argv` or a NUL byte in it, and
    /// [`TooLarge`](Error::TooLarge) for over 100,000 bytes once it is quoted.
    #[doc(alias = "run-shell")]
    pub fn program(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        let argv = argv.into_iter().map(|arg| arg.as_ref().into()).collect();
        let hole = unique();
        let line = shell_line(&telling(&hole, argv)?)?;
        // A hook's `client_pid` is whoever typed last, and so is that of a command that no key ran.
        let is_keyless = variable("hook").followed_by(variable("current_file"));
        let client = is_keyless.choose(variable("hook_client"), variable("client_pid"));
        let line = filled(escape::literal(line).as_bytes(), &hole, told(client));
        // With no target, what it prints would go to the pane that was used last.
        let mut command = Self::new("run-shell").args(["-b", "-t", ""]).arg(line);
        command.names_its_caller = true;
        Ok(command.unaliased())
    }

    /// As [`program`](Self::program), but the program runs in a popup on the client whose key was
    /// pressed. The popup closes when the program ends.
    ///
    /// A [`shell`](Popup::shell) line is read by `/bin/sh`, and a popup with no program runs
    /// `$SHELL`. For a hook that names no client, the popup opens on the one that was used last.
    /// A hook with no screen to open it on does nothing.
    ///
    /// If the popup has a title, a border or an environment, a call that is given this command
    /// reads the daemon's release first.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// use tmuxkit::{Command, Key, Popup};
    ///
    /// let notes = Popup::new().shell("echo buy milk; read line");
    /// server.bindings("root").bind(Key::F(5), Command::popup(notes)?)?;
    /// terminal.send_keys([Key::F(5)])?;
    /// terminal.wait_for_text("buy milk", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`program`](Self::program), and [`InvalidInput`](Error::InvalidInput) for a size that is
    /// out of range or a directory that is not absolute. On 3.2a, any call that is given a popup
    /// with a title, a border or an environment gives [`Unsupported`](Error::Unsupported).
    #[doc(alias = "display-popup")]
    pub fn popup(mut popup: Popup) -> Result<Self> {
        let (client_hole, told_hole) = (unique(), unique());
        let argv = telling(&told_hole, popup_argv(&mut popup)?)?;
        shell_line(&argv)?;
        popup.program.run = Some(Launch::Argv(argv));
        let show = popup.command(client_hole.as_ref())?;

        // `display-popup` expands no formats, so `run-shell -C` does that for it.
        let script = escape::script([&show.clone().unaliased()])?;
        let script = filled(script.as_bytes(), &client_hole, hooks_or("client_name"));
        let script = filled(script.as_bytes(), &told_hole, told(hooks_or("client_pid")));
        let mut line = OsString::from(opening()?.as_ref());
        line.extend([" '".as_ref(), &*script, "'".as_ref()]);

        let command = Self::new("run-shell").arg("-C");
        let mut command = match show.hides_something() {
            true => command.secret(line),
            false => command.arg(line),
        };
        command.names_its_caller = true;
        command.needs = popup.has_details().then_some(Since::POPUP_DETAILS);
        Ok(command.unaliased())
    }
}

/// Returns a format for the status line that shows the last line which a program prints. In that
/// program [`Server::caller`](crate::Server::caller) knows the client, its session and its pane.
///
/// The program gets its arguments byte for byte. tmux runs it for each client, at every
/// `status-interval` and at [`Client::refresh_status`](crate::Client::refresh_status). What it
/// prints is a format too, so it should double each `#` that is text.
///
/// ```
#[doc = crate::objects::example::with_a_client!()]
/// use tmuxkit::settings::status_program;
///
/// let count = status_program(["echo", "3 marks :)"])?;
/// work.session.options().set("status-right", count)?;
/// terminal.wait_for_text("3 marks :)", patience)?;
/// # Ok::<(), tmuxkit::Error>(())
/// ```
///
/// # Errors
/// [`InvalidInput`](Error::InvalidInput) for an empty `argv` or a NUL byte in it, and
/// [`TooLarge`](Error::TooLarge) for over 4,000 bytes once it is quoted.
#[doc(alias = "status-right", alias = "status-left")]
pub fn status_program(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Text> {
    /// tmux gives `strftime` 8,192 bytes for all of an option, of which this is one part.
    const LIMIT: usize = 4000;
    let argv = Vec::from_iter(argv.into_iter().map(|arg| OsString::from(arg.as_ref())));
    if argv.is_empty() {
        return Err(Error::invalid("argv", "it is empty"));
    }
    // tmux counts the brackets of a job before it reads any escape, so `printf` decodes the line.
    let encode = |&byte: &u8| match byte.is_ascii_alphanumeric() || b" /._-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    let line = String::from_iter(shell_line(&argv)?.as_bytes().iter().map(encode));
    if line.len() > LIMIT {
        return Err(Error::too_large("the program's arguments", LIMIT));
    }
    let tell = "export TMUXKIT_CALLER=#{pid}:::#{client_pid}";
    Ok(format!(r#"#(exec /bin/sh -c '{tell}; eval "$(printf "{line}")"')"#).into())
}

/// The name of the hook's client if there is one, and else the `own` variable of the current
/// client.
fn hooks_or(own: &str) -> Format {
    variable("hook_client").choose(variable("hook_client"), variable(own))
}

/// The format that gives the command to which a popup's script is the last argument.
fn opening() -> Result<Format> {
    let start = |name, args: &[&str]| {
        escape::script([&Command::new(name).args(args).unaliased()]).map(plain)
    };
    let is_current = hooks_or("client_name").equals(variable("client_name"));
    let has_screen = variable("client_name").and(variable("client_control_mode").negated());
    let waiting = start("run-shell", &["-C"])?;
    // A hook's failure would be shown to whoever attaches next.
    let nothing = start("if-shell", &["-F", "0"])?;
    let without_screen = variable("hook").choose(nothing.clone(), waiting.clone());
    // In the background, an open popup holds up the keys of the current client. With no client,
    // 3.2a dies of a failure there.
    let on_current = has_screen.choose(start("run-shell", &["-b", "-C"])?, without_screen);
    let has_left = variable("hook").equals("client-detached");
    Ok(has_left.choose(nothing, is_current.choose(on_current, waiting)))
}

/// The format that gives the value of `TMUXKIT_CALLER`.
fn told(client: Format) -> Format {
    let is_placed = variable("hook").matches_regex(PLACED_HOOKS);
    let is_placed = variable("current_file").choose(0, is_placed);
    // Once what a hook is about has gone, tmux runs it for some other pane. The smallest thing that
    // the hook names decides.
    let is_current = ["session", "window", "pane"]
        .into_iter()
        .fold(plain(1), |otherwise, kind| {
            let subject = variable(&format!("hook_{kind}"));
            let is_it = subject.clone().equals(variable(&format!("{kind}_id")));
            subject.choose(is_it, otherwise)
        });
    // Of the sessions that share a hook's window, tmux takes the one that was used last.
    let is_given = variable("hook").choose(variable("hook_client"), 1);
    let session = is_given.choose(variable("session_id"), variable("hook_session"));
    let pane = is_current.choose(variable("pane_id"), variable("hook_pane"));
    let place = is_placed.choose(session.followed_by(":").followed_by(pane), ":");
    let parts = [place, client].map(|part| plain(":").followed_by(part));
    parts.into_iter().fold(variable("pid"), Format::followed_by)
}

/// Takes the program and the directory out of `popup`, as arguments that start the one in the
/// other.
fn popup_argv(popup: &mut Popup) -> Result<Vec<OsString>> {
    let default = || Launch::Shell(r#"exec "${SHELL:-/bin/sh}""#.into());
    let argv = popup.program.run.take().unwrap_or_else(default).into_argv();
    match popup.program.dir.take() {
        Some(dir) if dir.is_relative() => {
            let reason = format!("{dir:?} is not absolute, and the popup opens later");
            Err(Error::invalid("directory", reason))
        }
        // If the directory has gone by then, tmux would pick another.
        Some(dir) if !argv.is_empty() => {
            let enter = ["/bin/sh", "-c", r#"cd "$0" && exec "$@""#].map(OsString::from);
            Ok(enter.into_iter().chain([dir.into()]).chain(argv).collect())
        }
        _ => Ok(argv),
    }
}

/// A line that has any shell become `argv`. Refuses one that could not run.
fn shell_line(argv: &[OsString]) -> Result<OsString> {
    let words = argv.iter().map(|arg| shell_word(arg.as_bytes()));
    let line = bstr::join(" ", [b"exec".to_vec()].into_iter().chain(words));
    if line.contains(&0) {
        return Err(Error::invalid("argv", "it holds a NUL byte"));
    }
    if line.len() > LINE_LIMIT {
        return Err(Error::too_large("the program's arguments", LINE_LIMIT));
    }
    Ok(OsString::from_vec(line))
}

/// `text` with `format` in the place of the word `hole`. Quoting would have made text of it.
fn filled(text: &[u8], hole: &str, format: Format) -> OsString {
    OsString::from_vec(text.replace(hole, format.as_bytes()))
}
