//! Both transports give the same results, and leave tmux in the same state.

use std::fmt::Debug;

use crate::fixture::*;

const STEPS: usize = 120;
const NAMES: [&str; 7] = ["a", "b;", "-c", "#{pid}", "é", "d.e", ""];

/// A result in a form that can be compared: every byte of its output, and every field of its error.
fn show(result: impl Debug) -> String {
    format!("{result:?}")
}

/// A server that is given random calls. Handles are kept after their objects go.
struct Player {
    server: TestServer,
    dice: Dice,
    made: Vec<Created>,
}

impl Player {
    fn new(transport: Transport, seed: u64) -> Outcome<Self> {
        let server = TestServer::with(Server::builder().transport(transport))?;
        // Had the socket transport fallen back, the process would be compared with itself.
        assert_eq!(server.transport()?, transport);
        server.window_options().set("automatic-rename", false)?;
        let made = vec![server.new_session("first")?];
        Ok(Self {
            server,
            dice: Dice(seed),
            made,
        })
    }

    /// Makes one random call, and returns its whole result.
    fn step(&mut self) -> String {
        let server = &self.server;
        let one = self.dice.pick(&self.made);
        let other = self.dice.pick(&self.made);
        let name = self.dice.pick(&NAMES);
        let positions = [Position::Free, Position::Index(1), Position::Before(1)];
        let position = self.dice.pick(&positions);
        let target = one.pane.to_string();
        let mut keep = |new: Result<Created>| new.inspect(|new| self.made.push(new.clone()));

        match self.dice.roll(22) {
            0 | 1 => show(keep(server.new_session(name))),
            2 | 3 => show(keep(
                one.session.new_window(NewWindow::named(name).at(position)),
            )),
            4 => show(keep(one.pane.split(Direction::Down).map(|pane| {
                let mut new = one.clone();
                new.pane = pane;
                new
            }))),
            5 => show(one.window.link_into(&other.session, position)),
            6 => show(one.link.swap_with(&other.link)),
            7 => show(one.link.select()),
            8 => show(one.pane.kill()),
            9 => show(one.session.rename(name)),
            10 => show((
                one.window.options().set("@o", name),
                other.window.options().all(),
            )),
            11 => show((
                server.buffers().append(name, name.repeat(5000)),
                server.buffers().get("a"),
            )),
            12 => show(server.buffers().delete(name)),
            13 => show(server.batch([
                command(["has-session", "-t", &target]),
                command([name]),
                command([
                    "list-panes",
                    "-t",
                    &target,
                    "-F",
                    "#{pane_id} #{window_name}",
                ]),
                command(["show-buffer"]),
                command(["show-buffer", "-b", name]),
            ])),
            14 => show(one.pane.join(&other.pane, Direction::Right)),
            15 => show(one.pane.send_text(name)),
            16 | 17 => show((one.pane.window(), one.pane.session(), other.pane.window())),
            18 => show((one.pane.set_title(name), one.pane.format("#W #P"))),
            19 => show((one.pane.select(), other.window.rename(name))),
            20 => show((server.format("#{buffer_name}"), one.pane.send_bytes(b"x"))),
            _ => show(server.group([
                command(["select-pane", "-t", &target]),
                command(["display-message", "-p", "--", "#{e|+:1,2}"]),
            ])),
        }
    }

    /// Every pane, with where it is.
    fn state(&self) -> Result<Text> {
        let format = "#{session_name} #{window_index} #{window_active} #{window_layout} \
                      #{pane_id} #{pane_active} #{@o}";
        self.server.cmd(command(["list-panes", "-a", "-F", format]))
    }
}

#[test]
fn random_sequences_agree() -> Outcome {
    let by_socket = TestServer::with(Server::builder().transport(Transport::Socket))?;
    let is_forwarded = by_socket.transport()? == Transport::Socket;
    skip_unless!(
        !is_far() || is_forwarded,
        "this launcher forwards no socket"
    );
    for seed in 1..=some_of(3) as u64 {
        let mut process = Player::new(Transport::Process, seed)?;
        let mut socket = Player::new(Transport::Socket, seed)?;
        for step in 0..STEPS {
            assert_eq!(process.step(), socket.step(), "seed {seed}, step {step}");
        }
        assert_eq!(process.state()?, socket.state()?, "seed {seed}");
    }
    Ok(())
}
