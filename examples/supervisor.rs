//! Supervises programs, here called agents, with one short process for each subcommand.
//!
//! It keeps no file and no process of its own: all that it knows is in tmux or in a token.
//!
//! ```text
//! cargo build --example supervisor
//! alias agents='target/debug/examples/supervisor /tmp/agents.socket'
//! calc=$(agents spawn calc bc -q)
//! agents send $calc '6 * 7'
//! agents read $calc
//! agents stop $calc
//!
//! python=$(agents spawn python python3)
//! agents eval $python '>>> ' '6 * 7'
//!
//! shell=$(agents spawn shell sh)
//! echo n | agents run $shell 'rm -i Cargo.toml'
//! ```

use std::env;
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use tmuxkit::drive::{self, Done, OutputCursor, Wait, WaitSet};
use tmuxkit::{NewSession, Pane, PaneInfo, Query, Server, Token};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: supervisor SOCKET SUBCOMMAND
  spawn NAME PROGRAM [ARG...]  start an agent, and print its token
  list                         print each agent's name, state and token
  send TOKEN MESSAGE           give an agent a message, and wait until it has read that
  eval TOKEN PROMPT INPUT      take a turn at a REPL, and print its answer
  run TOKEN COMMAND            run a command in a shell, with answers to its questions from stdin
  read TOKEN                   print what it has printed since the last read
  wait TOKEN...                print how each agent ends, as it does
  stop TOKEN                   end it and all that it started, and remove it";

/// The tag that holds an agent's name.
const NAME: &str = "@agent";
/// The pane option that holds the token of a cursor, which is where the last read ended.
const READ_UP_TO: &str = "@agent-read-up-to";
/// How long an agent has to end before it is killed.
const GRACE: Duration = Duration::from_secs(2);
/// How long a REPL has to answer.
const LONGEST_TURN: Duration = Duration::from_secs(60);

fn main() -> ExitCode {
    let args: Vec<_> = env::args_os().skip(1).collect();
    match dispatch(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("supervisor: {error}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(args: &[OsString]) -> Outcome {
    let [socket, subcommand, args @ ..] = args else {
        return Err(USAGE.into());
    };
    // A daemon that this program starts reads none of the user's configuration.
    let server = Server::builder().socket_path(socket).config("/dev/null");
    let server = server.build()?;
    match (subcommand.to_str(), args) {
        (Some("spawn"), [name, argv @ ..]) => spawn(&server, name, argv),
        (Some("list"), []) => list(&server),
        (Some("send"), [token, message]) => Ok(agent(&server, token)?.submit(message)?),
        (Some("eval"), [token, prompt, input]) => eval(&agent(&server, token)?, prompt, input),
        (Some("run"), [token, command]) => run(&agent(&server, token)?, command),
        (Some("read"), [token]) => read(&server, &agent(&server, token)?),
        (Some("wait"), [_, ..]) => wait(&server, args),
        (Some("stop"), [token]) => stop(&agent(&server, token)?),
        _ => Err(USAGE.into()),
    }
}

/// The pane that a token stands for. After a restart this fails, where an id would find another.
fn agent(server: &Server, token: &OsStr) -> tmuxkit::Result<Pane> {
    server.resume(&token.to_string_lossy().parse()?)
}

fn spawn(server: &Server, name: &OsStr, argv: &[OsString]) -> Outcome {
    let session = NewSession::named(name)
        .argv(argv)
        .tag("owner", "supervisor")
        .tag(NAME, name);
    // The program is held until there is a cursor, so the first read starts at its first line.
    let pane = server.new_session(session.held().drain_on_exit())?.pane;
    save(&pane, &pane.output_cursor()?)?;
    pane.release()?;
    Ok(writeln!(io::stdout(), "{}", pane.token()?)?)
}

fn list(server: &Server) -> Outcome {
    let ours = Query::<PaneInfo>::tagged("owner", "supervisor");
    let agents = match server.query_with(ours, [format!("#{{{NAME}}}")]) {
        // The daemon ends with its last agent.
        Err(error) if error.is_daemon_not_up() => Vec::new(),
        agents => agents?,
    };
    for (info, [name]) in agents {
        let state = if info.dead { "ended" } else { "running" };
        writeln!(io::stdout(), "{name}\t{state}\t{}", info.pane.token()?)?;
    }
    Ok(())
}

fn eval(pane: &Pane, prompt: &OsStr, input: &OsStr) -> Outcome {
    let repl = pane.repl(Wait::text(prompt))?;
    let answer = repl.eval(input, LONGEST_TURN);
    if answer.is_err() {
        // The next turn needs the prompt. The first error is the one to report.
        let _ = repl.interrupt();
    }
    Ok(io::stdout().write_all(answer?.as_bytes())?)
}

fn run(pane: &Pane, command: &OsStr) -> Outcome {
    let (job, mut answers) = (pane.start(command)?, io::stdin().lines());
    loop {
        match job.wait_or_question(Duration::MAX)? {
            drive::Outcome::Asks(question) => {
                writeln!(io::stdout(), "{}", question.line)?;
                match answers.next().transpose()? {
                    Some(answer) if question.secret => pane.send_secret(answer)?,
                    Some(answer) => pane.submit(answer)?,
                    None => return Err("no answer is left, and the command still waits".into()),
                }
            }
            drive::Outcome::Ended(ran) => {
                return Ok(writeln!(io::stdout(), "exit status {}", ran.status)?);
            }
            _ => {}
        }
    }
}

fn read(server: &Server, pane: &Pane) -> Outcome {
    let saved: Option<String> = pane.options().get(READ_UP_TO)?;
    let token: Token<OutputCursor> = saved.ok_or("that pane is not an agent")?.parse()?;
    let mut cursor = server.resume(&token)?;
    let new = cursor.read()?;
    if new.lost {
        eprintln!("supervisor: some output may be missing or repeated");
    }
    // The cursor is saved last, so output that could not be written is there for the next read.
    io::stdout().write_all(new.text.as_bytes())?;
    io::stdout().flush()?;
    Ok(save(pane, &cursor)?)
}

fn save(pane: &Pane, cursor: &OutputCursor) -> tmuxkit::Result<()> {
    pane.options().set(READ_UP_TO, cursor.token()?.to_string())
}

fn wait(server: &Server, tokens: &[OsString]) -> Outcome {
    let mut waits = WaitSet::new();
    for token in tokens {
        let pane = agent(server, token)?;
        waits.exit(pane.format(format!("#{{{NAME}}}"))?, &pane);
    }
    while let Some((name, done)) = waits.next(Duration::MAX)? {
        if let Done::Exit(exit) = done? {
            writeln!(io::stdout(), "{name}\t{exit}")?;
        }
    }
    Ok(())
}

fn stop(pane: &Pane) -> Outcome {
    let exit = pane.terminate(GRACE)?;
    pane.kill()?;
    Ok(writeln!(io::stdout(), "{exit}")?)
}
