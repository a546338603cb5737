//! A program that is built on a released tmuxkit. Each run does one thing, prints the result and
//! exits, so all that it leaves is with tmux.
//!
//! Its arguments are a socket, and then one of the lines that `main` matches.

use std::env;
use std::error::Error;
use std::time::Duration;

use released::{Job, Launcher, NewSession, Pane, Run, RunOutput, Server, Transport};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const PATIENCE: Duration = Duration::from_secs(60);

fn main() -> Outcome {
    let args: Vec<String> = env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let (socket, task) = args.split_first().ok_or("no socket was named")?;
    let server = server(socket)?;
    let pane = |token: &str| -> Outcome<Pane> { Ok(server.resume(&token.parse()?)?) };
    let job = |token: &str| -> Outcome<Job> { Ok(server.resume(&token.parse()?)?) };
    match *task {
        ["start", token, route, command] => {
            print!("{}", pane(token)?.start(run(route, command))?.token()?);
        }
        ["run", token, route, command] => report(&pane(token)?.run(run(route, command))?),
        ["wait", token] => report(&job(token)?.wait(PATIENCE)?),
        ["cursor", token] => print!("{}", pane(token)?.output_cursor()?.token()?),
        ["hold", command] => hold(&server, command)?,
        ["signal", channel] => server.channel(channel).signal()?,
        _ => return Err(format!("{task:?} is not a task").into()),
    }
    Ok(())
}

/// The server on `socket`, reached as a `TestServer` reaches it.
fn server(socket: &str) -> Outcome<Server> {
    let setting = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let mut builder = Server::builder().socket_path(socket);
    if let Some(binary) = setting("TMUXKIT_TEST_TMUX") {
        builder = builder.binary(binary);
    }
    if setting("TMUXKIT_TEST_TRANSPORT").is_some_and(|name| name == "socket") {
        builder = builder.transport(Transport::Socket);
    }
    if let Some(line) = setting("TMUXKIT_TEST_LAUNCHER") {
        builder = builder.launcher(match &shell_words::split(&line)?[..] {
            [ssh, options @ .., destination] if ssh == "ssh" => {
                Launcher::ssh(destination).args(options)
            }
            command => Launcher::exec(command),
        });
    }
    Ok(builder.build()?)
}

fn run(route: &str, command: &str) -> Run {
    let run = Run::new(command).timeout(PATIENCE);
    match route {
        "typed" => run.assume_shell(),
        _ => run,
    }
}

fn report(ran: &RunOutput) {
    print!("{}:{}", ran.status, ran.output);
}

/// Makes a tagged session whose program is held, and prints its three tokens.
fn hold(server: &Server, command: &str) -> Outcome {
    let session = NewSession::named("held")
        .shell(command)
        .dir("/usr")
        .env("WORD", "Zoë; #{pid}")
        .tag("role", "old|one")
        .held()
        .drain_on_exit();
    let made = server.new_session(session)?;
    println!("{}", made.session.token()?);
    println!("{}", made.window.token()?);
    println!("{}", made.pane.token()?);
    Ok(())
}
